#include "schema/profile/profile_save_fields.h"

#include "schema/profile/profile_load_fields.h"
#include "schema/profile/profile_match.h"
#include "schema/profile/profile_primitives.h"

/* The YAML reader limits the number of anchors. This also bounds the time to find them. */
#define MAX_SHARED_LISTS YAML_MAX_ITEMS
#define SHORTEST_START 3 /* lists that share fewer leading fields get no anchor */
#define REFS_PER_LINE 4

/* The first `count` fields of a list, which later lists repeat by naming `anchor`. */
struct field_run {
	size_t count;
	char *anchor; /* NULL until a later list repeats them */
};

struct shared_list {
	const struct field_list *list;
	const char *owner;	       /* the name of its probe or field */
	const struct field_run *model; /* the earlier fields that this list starts with; or NULL */
	struct field_run whole;
	struct field_run start; /* a prefix that later lists share; only if `model` is NULL */
	bool is_open;		/* its nested lists, which cannot refer to it, are being planned */
};

static bool is_only_a_ref(const struct field *field)
{
	return field->value.type.kind != SCALAR_NONE && !field->enumerator_count;
}

static size_t count_common(const struct field_list *a, const struct field_list *b);

/* Unlike for fields_are_equal, the order counts. */
static bool look_the_same(const struct field *a, const struct field *b)
{
	if (!fields_are_equal(a, b) || count_common(&a->fields, &b->fields) < a->fields.count)
		return false;
	for (size_t i = 0; i < a->enumerator_count; i++) {
		if (strcmp(a->enumerators[i].name, b->enumerators[i].name) != 0)
			return false;
	}
	return true;
}

/* How many fields both start with. */
static size_t count_common(const struct field_list *a, const struct field_list *b)
{
	size_t count = 0;

	while (count < a->count && count < b->count &&
	       look_the_same(&a->items[count], &b->items[count]))
		count++;
	return count;
}

/* How many of OTHER's fields LIST can repeat through an anchor. */
static size_t count_shareable(const struct shared_list *other, const struct field_list *list)
{
	size_t count = other->is_open ? 0 : count_common(other->list, list);

	if (count == other->list->count)
		return count;
	if (other->start.anchor)
		return count >= other->start.count ? other->start.count : 0;
	return !other->model && count >= SHORTEST_START ? count : 0;
}

static const struct field_run *claim_model(struct field_sharing *sharing,
					   const struct field_list *list)
{
	struct shared_list *best = NULL;
	const char *dot;
	struct field_run *run;
	size_t best_count = 0;

	for (size_t i = 0; i < sharing->count; i++) {
		size_t count = count_shareable(&sharing->lists[i], list);

		if (count > best_count) {
			best_count = count;
			best = &sharing->lists[i];
		}
	}
	if (!best)
		return NULL;
	run = best_count == best->list->count ? &best->whole : &best->start;
	run->count = best_count;
	dot = strrchr(best->owner, '.'); /* an anchor's name cannot contain a dot */
	if (!run->anchor)
		run->anchor = memory_printf("%s-%u", dot ? dot + 1 : best->owner,
					    ++sharing->anchor_count);
	return run;
}

static void plan_list(struct field_sharing *sharing, const struct field_list *list,
		      const char *owner)
{
	struct shared_list *shared;

	/* An alias would be no shorter than a list of one plain reference. */
	if (!list->count || (list->count == 1 && is_only_a_ref(list->items)) ||
	    sharing->count == MAX_SHARED_LISTS)
		return;
	shared = &sharing->lists[sharing->count];
	*shared = (struct shared_list){
		.list = list, .owner = owner, .model = claim_model(sharing, list), .is_open = true
	};
	sharing->count++;
	for (size_t i = shared->model ? shared->model->count : 0; i < list->count; i++)
		plan_list(sharing, &list->items[i].fields, list->items[i].name);
	shared->is_open = false;
}

void field_sharing_plan(struct field_sharing *sharing, const struct profile *profile)
{
	sharing->lists = memory_alloc(MAX_SHARED_LISTS, sizeof(*sharing->lists));
	for (size_t i = 0; i < profile->probe_count; i++)
		plan_list(sharing, &profile->probes[i].fields, profile->probes[i].name);
	for (size_t i = 0; i < profile->list_count; i++)
		plan_list(sharing, &profile->lists[i].element.fields,
			  profile->lists[i].element.name);
}

void field_sharing_release(struct field_sharing *sharing)
{
	for (size_t i = 0; i < sharing->count; i++) {
		free(sharing->lists[i].whole.anchor);
		free(sharing->lists[i].start.anchor);
	}
	free(sharing->lists);
}

void ref_write(struct yaml_writer *parent, const char *key, const struct ref *ref)
{
	RELEASED_BY(buffer_release) struct buffer type = { 0 };
	struct yaml_writer writer;

	if (ref->type.kind == SCALAR_NONE)
		return;
	writer = yaml_write_open(parent, key, YAML_TIGHT_SEQUENCE);
	scalar_type_format(ref->type, &type);
	yaml_write_text(&writer, NULL, buffer_string(&type));
	yaml_write_text(&writer, NULL, ref->base);
	for (size_t i = 0; i < ref->offset_count; i++)
		yaml_write_integer(&writer, NULL, ref->offsets[i]);
	yaml_write_close(&writer);
}

static void write_unless_zero(struct yaml_writer *writer, const char *key, uint32_t number)
{
	if (number)
		yaml_write_integer(writer, key, number);
}

void named_numbers_write(struct yaml_writer *parent, const char *key, enum yaml_shape shape,
			 const struct named_number *items, size_t count)
{
	struct yaml_writer writer;

	if (!count)
		return;
	writer = yaml_write_open(parent, key, shape);
	for (size_t i = 0; i < count; i++)
		yaml_write_integer(&writer, items[i].name, items[i].number);
	yaml_write_close(&writer);
}

static void write_condition(struct yaml_writer *writer, const struct field *field)
{
	struct yaml_writer matches;

	yaml_write_text(writer, "when", field->selector);
	if (field->match_count == 1) {
		yaml_write_integer(writer, "in", field->matches[0]);
		return;
	}
	matches = yaml_write_open(writer, "in", YAML_TIGHT_SEQUENCE);
	for (size_t i = 0; i < field->match_count; i++)
		yaml_write_integer(&matches, NULL, field->matches[i]);
	yaml_write_close(&matches);
}

static void write_list(struct yaml_writer *parent, const struct field_sharing *sharing,
		       const struct field_list *list);

/* A member that the field's kind does not have is zero, and so is left out. */
static void write_field(struct yaml_writer *parent, const struct field_sharing *sharing,
			const struct field *field)
{
	struct yaml_writer writer;

	if (is_only_a_ref(field)) {
		ref_write(parent, field->name, &field->value);
		return;
	}
	writer = yaml_write_open(parent, field->name, YAML_LINE_MAPPING);
	if (!field_kind_is_implied(field->kind))
		yaml_write_text(&writer, "kind", field_kind_name(field->kind));
	ref_write(&writer, "value", &field->value);
	named_numbers_write(&writer, "names", YAML_LINE_MAPPING, field->enumerators,
			    field->enumerator_count);
	ref_write(&writer, "data", &field->data);
	ref_write(&writer, "skip", &field->skip);
	ref_write(&writer, "count", &field->count);
	write_unless_zero(&writer, "count", field->fixed_count);
	ref_write(&writer, "end", &field->end);
	write_unless_zero(&writer, "inline", field->inline_bytes);
	write_unless_zero(&writer, "stride", field->stride);
	if (field->kind == FIELD_LIST)
		yaml_write_integer(&writer, "next", field->next_offset);
	write_unless_zero(&writer, "max", field->max);
	if (field->kind == FIELD_CASE)
		write_condition(&writer, field);
	if (field->kind == FIELD_ARRAY || field->kind == FIELD_LIST || field->kind == FIELD_CASE)
		write_list(&writer, sharing, &field->fields);
	yaml_write_close(&writer);
}

static struct shared_list find_shared(const struct field_sharing *sharing,
				      const struct field_list *list)
{
	for (size_t i = 0; i < sharing->count; i++) {
		if (sharing->lists[i].list == list)
			return sharing->lists[i];
	}
	return (struct shared_list){ 0 };
}

/* Only plain references share lines. `stays_on_line` in WRITER applies to the first field. */
static void write_run(struct yaml_writer *writer, const struct field_sharing *sharing,
		      const struct field *first, const struct field *end)
{
	size_t refs_on_line = 0;

	for (const struct field *field = first; field < end; field++) {
		bool is_short = is_only_a_ref(field);

		writer->stays_on_line = is_short && (field == first ? writer->stays_on_line
								    : refs_on_line % REFS_PER_LINE);
		refs_on_line = is_short ? refs_on_line + 1 : 0;
		write_field(writer, sharing, field);
	}
}

static void write_list(struct yaml_writer *parent, const struct field_sharing *sharing,
		       const struct field_list *list)
{
	struct shared_list shared = find_shared(sharing, list);
	size_t done = shared.model ? shared.model->count : shared.start.count;
	struct yaml_writer writer, start;

	if (shared.model && done == list->count) {
		yaml_write_alias(parent, "fields", shared.model->anchor);
		return;
	}
	writer = yaml_write_open_anchored(parent, "fields", YAML_FOLDED_MAPPING,
					  shared.whole.anchor);
	writer.stays_on_line = true;
	if (shared.model) {
		yaml_write_alias(&writer, YAML_MERGE_KEY, shared.model->anchor);
	} else if (shared.start.anchor) {
		start = yaml_write_open_anchored(&writer, YAML_MERGE_KEY, YAML_FOLDED_MAPPING,
						 shared.start.anchor);
		start.stays_on_line = true;
		write_run(&start, sharing, list->items, list->items + done);
		yaml_write_close(&start);
		writer.stays_on_line = false;
	}
	if (list->count)
		write_run(&writer, sharing, list->items + done, list->items + list->count);
	yaml_write_close(&writer);
}

void probe_fields_write(struct yaml_writer *parent, const struct field_sharing *sharing,
			const struct probe *probe)
{
	if (probe->fields.count)
		write_list(parent, sharing, &probe->fields);
}
