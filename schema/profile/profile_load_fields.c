#include "schema/profile/profile_load_fields.h"

#include "schema/profile/profile_primitives.h"

/* In the order of enum field_kind. */
#define FIELD_KINDS "scalar bytes cstring array list case"

struct field_nesting {
	struct arena *arena;
	unsigned depth;
	unsigned loop_depth;
};

static bool load_fields(struct field_nesting at, const struct yaml_node *node,
			struct field_list *list, struct error *err);

static bool load_ref(struct field_nesting at, const struct yaml_node *node, enum ref_use use,
		     struct ref *ref, struct error *err)
{
	if (!ref_load(at.arena, node, use, ref, err))
		return false;
	if (node && !at.loop_depth && !strcmp(ref->base, REF_ITEM))
		return yaml_error(node, err, "'item' exists only in an array's or a list's fields");
	return true;
}

static bool load_count(struct field_nesting at, const struct yaml_node *node, struct field *field,
		       struct error *err)
{
	if (node && node->kind == YAML_SCALAR)
		return size_load(node, 1, UINT32_MAX, &field->fixed_count, err);
	return load_ref(at, node, REF_INTEGER, &field->count, err);
}

static bool load_children(struct field_nesting at, const struct yaml_node *node,
			  struct field *field, struct error *err)
{
	at.depth++;
	at.loop_depth += field->kind != FIELD_CASE;
	if (at.depth > FIELD_MAX_DEPTH)
		return yaml_error(node, err, "over the limit of %d levels of fields within fields",
				  FIELD_MAX_DEPTH);
	if (at.loop_depth > FIELD_MAX_LOOP_DEPTH)
		return yaml_error(node, err, "over the limit of %d levels of arrays and lists",
				  FIELD_MAX_LOOP_DEPTH);
	return load_fields(at, yaml_get(node, "fields"), &field->fields, err);
}

static bool holds_integer(const struct field *field)
{
	return scalar_is_integer(field->value.type.kind) || field->value.type.kind == SCALAR_BOOL;
}

static bool load_scalar(struct field_nesting at, const struct yaml_node *node, struct field *field,
			struct error *err)
{
	const struct yaml_node *names = yaml_get(node, "names");

	if (!load_ref(at, yaml_get(node, "value"), REF_ANY, &field->value, err))
		return false;
	if (names && !holds_integer(field))
		return yaml_error(names, err, "only an integer can have names");
	return named_numbers_load(at.arena, names, &field->enumerators, &field->enumerator_count,
				  err);
}

static bool load_cstring(struct field_nesting at, const struct yaml_node *node, struct field *field,
			 struct error *err)
{
	return load_ref(at, yaml_get(node, "data"), REF_POINTER, &field->data, err) &&
	       size_load(yaml_get(node, "max"), 1, FIELD_MAX_BYTES, &field->max, err);
}

static bool load_bytes(struct field_nesting at, const struct yaml_node *node, struct field *field,
		       struct error *err)
{
	const struct yaml_node *inline_bytes = yaml_get(node, "inline");

	if (!load_cstring(at, node, field, err) ||
	    !load_ref(at, yaml_get(node, "skip"), REF_INTEGER, &field->skip, err) ||
	    !load_count(at, yaml_get(node, "count"), field, err) ||
	    !size_load(inline_bytes, 0, FIELD_MAX_BYTES, &field->inline_bytes, err))
		return false;
	if (field->inline_bytes &&
	    (field->data.type.kind == SCALAR_ADDRESS || !field->data.offset_count))
		return yaml_error(inline_bytes, err, "'data' must be a pointer kept in memory");
	return true;
}

/* What arrays and lists have in common. */
static bool load_loop(struct field_nesting at, const struct yaml_node *node, struct field *field,
		      struct error *err)
{
	return load_ref(at, yaml_get(node, "data"), REF_POINTER, &field->data, err) &&
	       load_ref(at, yaml_get(node, "end"), REF_POINTER, &field->end, err) &&
	       size_load(yaml_get(node, "max"), 1, FIELD_MAX_ITEMS, &field->max, err) &&
	       load_children(at, node, field, err);
}

static bool load_array(struct field_nesting at, const struct yaml_node *node, struct field *field,
		       struct error *err)
{
	if (!yaml_get(node, "count") == !yaml_get(node, "end"))
		return yaml_error(node, err, "an array needs exactly one of 'count' and 'end'");
	if (!load_count(at, yaml_get(node, "count"), field, err) ||
	    !size_load(yaml_get(node, "stride"), 1, FIELD_MAX_BYTES, &field->stride, err) ||
	    !load_loop(at, node, field, err))
		return false;
	if (field->max * field->stride > FIELD_MAX_BYTES)
		return yaml_error(
			yaml_get(node, "max"), err,
			"%u items of %u bytes are over the limit of %d bytes; %u would fit",
			field->max, field->stride, FIELD_MAX_BYTES,
			FIELD_MAX_BYTES / field->stride);
	return true;
}

static bool load_list(struct field_nesting at, const struct yaml_node *node, struct field *field,
		      struct error *err)
{
	int64_t next = 0;

	if (!yaml_integer(yaml_get(node, "next"), -REF_MAX_OFFSET, REF_MAX_OFFSET, &next, err))
		return false;
	field->next_offset = (int32_t)next;
	return load_loop(at, node, field, err);
}

/* Rejects a value that the selector cannot hold, since that case would silently never match. */
static bool load_match(const struct yaml_node *node, struct scalar_type type, int64_t *match,
		       struct error *err)
{
	int64_t half;

	if (type.bits == 64)
		return yaml_integer(node, INT64_MIN, INT64_MAX, match, err);
	half = INT64_C(1) << (type.bits - 1);
	if (type.kind == SCALAR_SIGNED)
		return yaml_integer(node, -half, half - 1, match, err);
	return yaml_integer(node, 0, half - 1 + half, match, err);
}

/* Runs once all of LIST is loaded. */
static bool bind_case(const struct field_list *list, const struct yaml_node *node,
		      struct field *field, struct error *err)
{
	const struct yaml_node *when = yaml_get(node, "when");
	struct yaml_node matches = yaml_as_sequence(yaml_get(node, "in"));
	const struct field *selector;
	const char *name = "";

	if (!yaml_string(when, &name, err))
		return false;
	selector = field_list_find(list, name);
	if (!selector)
		return yaml_error(when, err, "there is no field '%.80s' beside this case", name);
	if (!holds_integer(selector))
		return yaml_error(when, err, "field '%s' is not an integer", name);
	if (!matches.count || matches.count > CASE_MAX_VALUES)
		return yaml_error(&matches, err, "a case needs 1 to %d values", CASE_MAX_VALUES);
	field->selector = selector->name;
	YAML_FOR_EACH(match, &matches) {
		if (!load_match(match, selector->value.type, &field->matches[field->match_count++],
				err))
			return false;
	}
	return true;
}

/* A tool that sorts keys can put a case before its selector, but struct field needs it after. */
static void move_cases_after_selectors(struct field_list *list)
{
	for (size_t i = list->count; i-- > 0;) {
		struct field moved = list->items[i];
		size_t place;

		if (moved.kind != FIELD_CASE)
			continue;
		place = (size_t)(field_list_find(list, moved.selector) - list->items);
		if (place < i)
			continue;
		memmove(&list->items[i], &list->items[i + 1], (place - i) * sizeof(moved));
		list->items[place] = moved;
	}
}

static const struct {
	const char *name;
	const char *required;
	const char *optional;
	bool (*load)(struct field_nesting at, const struct yaml_node *node, struct field *field,
		     struct error *err);
} kinds[] = {
	[FIELD_SCALAR] = { "scalar", "kind value", "names", load_scalar },
	[FIELD_BYTES] = { "bytes", "data count max", "kind skip inline", load_bytes },
	[FIELD_CSTRING] = { "cstring", "kind data max", "", load_cstring },
	[FIELD_ARRAY] = { "array", "data stride max fields", "kind count end", load_array },
	[FIELD_LIST] = { "list", "data next max fields", "kind end", load_list },
	[FIELD_CASE] = { "case", "when in fields", "kind", load_children },
};

const char *field_kind_name(enum field_kind kind)
{
	return kinds[kind].name;
}

/* For a field without `kind`, the first of these keys that it has gives the kind. */
static const struct {
	const char *key;
	enum field_kind kind;
} implying_keys[] = {
	{ "when", FIELD_CASE },
	{ "stride", FIELD_ARRAY },
	{ "next", FIELD_LIST },
	{ "count", FIELD_BYTES },
};

bool field_kind_is_implied(enum field_kind kind)
{
	for (size_t i = 0; i < ARRAY_SIZE(implying_keys); i++) {
		if (implying_keys[i].kind == kind)
			return true;
	}
	return false;
}

static bool infer_kind(const struct yaml_node *node, size_t *kind)
{
	for (size_t i = 0; i < ARRAY_SIZE(implying_keys); i++) {
		*kind = implying_keys[i].kind;
		if (yaml_get(node, implying_keys[i].key))
			return true;
	}
	return false;
}

static bool load_field(struct field_nesting at, const struct yaml_node *node, struct field *field,
		       struct error *err)
{
	size_t kind = FIELD_SCALAR;

	if (!name_load(at.arena, node, node->key, NAME_IDENTIFIER, &field->name, err))
		return false;
	if (node->kind != YAML_MAPPING)
		return load_ref(at, node, REF_ANY, &field->value, err);
	if (!yaml_get(node, "kind") && !infer_kind(node, &kind))
		return yaml_error(node, err, "key 'kind' is missing; it is one of: " FIELD_KINDS);
	if (!yaml_choice(yaml_get(node, "kind"), FIELD_KINDS, &kind, err) ||
	    !yaml_check_keys(node, kinds[kind].required, kinds[kind].optional, err))
		return false;
	field->kind = kind;
	return kinds[kind].load(at, node, field, err);
}

static bool load_fields(struct field_nesting at, const struct yaml_node *node,
			struct field_list *list, struct error *err)
{
	if (!node)
		return true;
	if (!yaml_check_kind(node, YAML_MAPPING, err))
		return false;
	list->items = arena_alloc(at.arena, node->count, sizeof(*list->items));
	YAML_FOR_EACH(entry, node) {
		if (!load_field(at, entry, &list->items[list->count++], err))
			return false;
	}
	for (size_t i = 0; i < list->count; i++) {
		if (list->items[i].kind == FIELD_CASE &&
		    !bind_case(list, &node->items[i], &list->items[i], err))
			return false;
	}
	move_cases_after_selectors(list);
	return true;
}

bool probe_fields_load(struct arena *arena, const struct yaml_node *node, struct field_list *list,
		       struct error *err)
{
	return load_fields((struct field_nesting){ .arena = arena }, node, list, err);
}
