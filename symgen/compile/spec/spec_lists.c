#include "symgen/compile/spec/spec_lists.h"

#include "schema/profile/profile_primitives.h"

static bool load_name(struct arena *arena, const struct list_spec *list,
		      const struct yaml_node *node, const char *text, const char **name,
		      struct error *err)
{
	bool is_taken = !strcmp(text, REF_ITEM) || (list->root && !strcmp(text, list->root));

	for (size_t i = 0; i < list->step_count; i++)
		is_taken |= !strcmp(text, list->steps[i].name);
	if (is_taken)
		return yaml_error(node, err, "the name '%s' is taken", text);
	return name_load(arena, node, text, NAME_IDENTIFIER, name, err);
}

static bool load_root(struct arena *arena, const struct yaml_node *node, struct list_spec *list,
		      struct error *err)
{
	const char *name;

	return yaml_check_keys(node, "name type", "pointer", err) &&
	       yaml_string(yaml_get(node, "name"), &name, err) &&
	       load_name(arena, list, node, name, &list->root, err) &&
	       yaml_string(yaml_get(node, "type"), &list->root_type, err) &&
	       yaml_string(yaml_get(node, "pointer"), &list->pointer, err);
}

static bool load_step(struct arena *arena, const struct yaml_node *node, struct list_spec *list,
		      struct error *err)
{
	struct list_step_spec step = { .line = node->line };

	if (node->kind != YAML_MAPPING || node->count != 1)
		return yaml_error(node, err, "write a step as NAME: PATH");
	if (list->step_count == LIST_MAX_STEPS)
		return yaml_error(node, err, "over the limit of %d steps", LIST_MAX_STEPS);
	if (!load_name(arena, list, node->items, node->items->key, &step.name, err) ||
	    !spec_path_load(arena, node->items, &step.path, err))
		return false;
	list->steps[list->step_count++] = step;
	return true;
}

bool list_spec_load(struct arena *arena, const struct yaml_node *node, struct list_spec *list,
		    struct error *err)
{
	const struct yaml_node *steps = yaml_get(node, "steps");

	list->line = node->line;
	if (!yaml_check_keys(node, "name root", "steps fields optional", err) ||
	    !dotted_name_load(arena, yaml_get(node, "name"), &list->name, err) ||
	    !yaml_bool(yaml_get(node, "optional"), &list->is_optional, err) ||
	    !load_root(arena, yaml_get(node, "root"), list, err) ||
	    !yaml_check_kind(steps, YAML_SEQUENCE, err))
		return false;
	YAML_FOR_EACH(step, steps) {
		if (!load_step(arena, step, list, err))
			return false;
	}
	return spec_fields_load(arena, false, yaml_get(node, "fields"), &list->fields, err);
}
