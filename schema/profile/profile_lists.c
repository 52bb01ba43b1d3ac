#include "schema/profile/profile_lists.h"

#include "schema/profile/profile_load_fields.h"
#include "schema/profile/profile_primitives.h"

/* In the order of enum list_step_kind. */
#define STEP_KINDS "pointer array linked tree"

static const struct {
	const char *name;
	const char *required;
	const char *optional;
} kinds[] = {
	[LIST_STEP_POINTER] = { "pointer", "name kind data", "" },
	[LIST_STEP_ARRAY] = { "array", "name kind data stride", "count end" },
	[LIST_STEP_LINKED] = { "linked", "name kind data next element", "end count previous" },
	[LIST_STEP_TREE] = { "tree", "name kind data end count left right parent element", "" },
};

static bool load_name(struct arena *arena, const struct yaml_node *node, const char **name,
		      struct error *err)
{
	const char *text;

	if (!yaml_string(node, &text, err))
		return false;
	if (!strcmp(text, REF_ITEM))
		return yaml_error(node, err, "this name is reserved for arrays and lists");
	return name_load(arena, node, text, NAME_IDENTIFIER, name, err);
}

static bool load_ref(struct arena *arena, const struct polled_list *list,
		     const struct yaml_node *node, enum ref_use use, struct ref *ref,
		     struct error *err)
{
	if (!ref_load(arena, node, use, ref, err))
		return false;
	return !node || polled_list_level(list, ref->base) >= 0 ||
	       yaml_error(node, err, "'%s' is neither the root nor an earlier step", ref->base);
}

static bool load_offset(const struct yaml_node *node, int32_t *offset, struct error *err)
{
	int64_t number = 0;

	if (!yaml_integer(node, -REF_MAX_OFFSET, REF_MAX_OFFSET, &number, err))
		return false;
	*offset = (int32_t)number;
	return true;
}

static bool check_step_keys(const struct yaml_node *node, struct list_step *step, struct error *err)
{
	size_t kind = 0;

	if (!yaml_check_kind(node, YAML_MAPPING, err))
		return false;
	if (!yaml_get(node, "kind"))
		return yaml_error(node, err, "key 'kind' is missing; it is one of: " STEP_KINDS);
	if (!yaml_choice(yaml_get(node, "kind"), STEP_KINDS, &kind, err) ||
	    !yaml_check_keys(node, kinds[kind].required, kinds[kind].optional, err))
		return false;
	step->kind = kind;
	step->has_previous = yaml_get(node, "previous") != NULL;
	if (kind == LIST_STEP_ARRAY && !yaml_get(node, "count") == !yaml_get(node, "end"))
		return yaml_error(node, err, "an array needs exactly one of 'count' and 'end'");
	if (kind == LIST_STEP_LINKED && !yaml_get(node, "count") && !step->has_previous)
		return yaml_error(node, err, "a linked list needs 'count' or 'previous'");
	return true;
}

static bool load_step(struct arena *arena, const struct yaml_node *node, struct polled_list *list,
		      struct error *err)
{
	struct list_step *step = &list->steps[list->step_count];

	if (!check_step_keys(node, step, err) ||
	    !load_name(arena, yaml_get(node, "name"), &step->name, err) ||
	    !load_ref(arena, list, yaml_get(node, "data"), REF_POINTER, &step->data, err) ||
	    !load_ref(arena, list, yaml_get(node, "end"), REF_POINTER, &step->end, err) ||
	    !load_ref(arena, list, yaml_get(node, "count"), REF_INTEGER, &step->count, err) ||
	    !size_load(yaml_get(node, "stride"), 1, REF_MAX_OFFSET, &step->stride, err) ||
	    !load_offset(yaml_get(node, "next"), &step->next_offset, err) ||
	    !load_offset(yaml_get(node, "previous"), &step->previous_offset, err) ||
	    !load_offset(yaml_get(node, "left"), &step->left_offset, err) ||
	    !load_offset(yaml_get(node, "right"), &step->right_offset, err) ||
	    !load_offset(yaml_get(node, "parent"), &step->parent_offset, err) ||
	    !load_offset(yaml_get(node, "element"), &step->element_offset, err))
		return false;
	if (polled_list_level(list, step->name) >= 0)
		return yaml_error(node, err, "the list has the name '%s' already", step->name);
	list->step_count++;
	return true;
}

static bool load_list(struct arena *arena, const struct yaml_node *node, struct polled_list *list,
		      struct error *err)
{
	const struct yaml_node *steps = yaml_get(node, "steps");
	int64_t pointer = 0;

	if (!yaml_check_keys(node, "name root", "pointer steps fields", err) ||
	    !dotted_name_load(arena, yaml_get(node, "name"), &list->element.name, err) ||
	    !load_name(arena, yaml_get(node, "root"), &list->root, err) ||
	    !yaml_integer(yaml_get(node, "pointer"), 1, INT64_MAX, &pointer, err) ||
	    !yaml_check_kind(steps, YAML_SEQUENCE, err))
		return false;
	if (steps && steps->count > LIST_MAX_STEPS)
		return yaml_error(steps, err, "over the limit of %d steps", LIST_MAX_STEPS);
	list->pointer_vaddr = (uint64_t)pointer;
	list->element.source = probe_default_source(list->element.name);
	list->element.group = list->element.source;
	YAML_FOR_EACH(step, steps) {
		if (!load_step(arena, step, list, err))
			return false;
	}
	return probe_fields_load(arena, yaml_get(node, "fields"), &list->element.fields, err);
}

bool profile_lists_load(struct profile *profile, const struct yaml_node *node, struct error *err)
{
	if (!yaml_check_kind(node, YAML_SEQUENCE, err))
		return false;
	profile->lists =
		arena_alloc(&profile->arena, node ? node->count : 0, sizeof(*profile->lists));
	YAML_FOR_EACH(item, node) {
		struct polled_list *list = &profile->lists[profile->list_count];

		if (!load_list(&profile->arena, item, list, err))
			return false;
		if (profile_find_list(profile, list->element.name))
			return yaml_error(item, err, "another list is called '%s' too",
					  list->element.name);
		profile->list_count++;
	}
	return true;
}

static void write_step(struct yaml_writer *parent, const struct list_step *step)
{
	struct yaml_writer writer = yaml_write_open(parent, NULL, YAML_LINE_MAPPING);

	yaml_write_text(&writer, "name", step->name);
	yaml_write_text(&writer, "kind", kinds[step->kind].name);
	ref_write(&writer, "data", &step->data);
	ref_write(&writer, "end", &step->end);
	ref_write(&writer, "count", &step->count);
	if (step->kind == LIST_STEP_ARRAY)
		yaml_write_integer(&writer, "stride", step->stride);
	if (step->kind == LIST_STEP_LINKED)
		yaml_write_integer(&writer, "next", step->next_offset);
	if (step->has_previous)
		yaml_write_integer(&writer, "previous", step->previous_offset);
	if (step->kind == LIST_STEP_TREE) {
		yaml_write_integer(&writer, "left", step->left_offset);
		yaml_write_integer(&writer, "right", step->right_offset);
		yaml_write_integer(&writer, "parent", step->parent_offset);
	}
	if (step->kind == LIST_STEP_LINKED || step->kind == LIST_STEP_TREE)
		yaml_write_integer(&writer, "element", step->element_offset);
	yaml_write_close(&writer);
}

static void write_list(struct yaml_writer *parent, const struct field_sharing *sharing,
		       const struct polled_list *list)
{
	struct yaml_writer writer = yaml_write_open(parent, NULL, YAML_BLOCK_MAPPING), steps;

	yaml_write_text(&writer, "name", list->element.name);
	yaml_write_text(&writer, "root", list->root);
	if (list->pointer_vaddr)
		yaml_write_hex(&writer, "pointer", list->pointer_vaddr);
	if (list->step_count) {
		steps = yaml_write_open(&writer, "steps", YAML_BLOCK_SEQUENCE);
		for (size_t i = 0; i < list->step_count; i++)
			write_step(&steps, &list->steps[i]);
		yaml_write_close(&steps);
	}
	probe_fields_write(&writer, sharing, &list->element);
	yaml_write_close(&writer);
}

void profile_lists_write(struct yaml_writer *parent, const struct field_sharing *sharing,
			 const struct profile *profile)
{
	struct yaml_writer writer;

	if (!profile->list_count)
		return;
	writer = yaml_write_open(parent, "lists", YAML_BLOCK_SEQUENCE);
	for (size_t i = 0; i < profile->list_count; i++)
		write_list(&writer, sharing, &profile->lists[i]);
	yaml_write_close(&writer);
}
