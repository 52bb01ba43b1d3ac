#include "tracer/assemble/user/probe_row.h"

#include "schema/ceph/ceph_values.h"
#include "schema/ceph/mds_ops.h"
#include "schema/row/fields.h"

/* The name of a list's only field when its elements are plain values, not records. */
#define BARE_ELEMENT "value"

static enum node_type type_of(const struct field *field)
{
	struct scalar_type type = field->value.type;

	if (field->kind == FIELD_BYTES || field->kind == FIELD_CSTRING)
		return NODE_STRING;
	if (field->kind != FIELD_SCALAR)
		return field->kind == FIELD_CASE ? NODE_RECORD : NODE_LIST;
	switch (type.kind) {
	case SCALAR_UNSIGNED:
		return NODE_UINT;
	case SCALAR_SIGNED:
		return NODE_INT;
	case SCALAR_BOOL:
		return NODE_BOOL;
	case SCALAR_FLOAT:
		return type.bits == 32 ? NODE_FLOAT : NODE_DOUBLE;
	default:
		return NODE_POINTER;
	}
}

static bool has_bare_elements(const struct field *list)
{
	return list->fields.count == 1 && !strcmp(list->fields.items[0].name, BARE_ELEMENT);
}

static struct value enumerator_name(const struct field *field, const struct value *value)
{
	for (size_t i = 0; value_present(value) && i < field->enumerator_count; i++) {
		if (field->enumerators[i].number == value->i)
			return value_string(field->enumerators[i].name);
	}
	return ABSENT_VALUE;
}

/* A first pass, in which `items` is NULL, only counts the nodes. */
struct field_tree {
	struct value *items;
	size_t count;
};

static size_t add_node(struct field_tree *tree, const char *name, enum node_type type,
		       struct value number, struct value text)
{
	if (tree->items) {
		struct value *node = tree->items + tree->count * NODE_MEMBER_COUNT;

		node[NODE_NAME] = name ? value_string(name) : ABSENT_VALUE;
		node[NODE_TYPE] = value_uint(type);
		node[NODE_NUMBER] = number;
		node[NODE_TEXT] = text;
	}
	return tree->count++;
}

static void close_node(struct field_tree *tree, size_t index)
{
	if (tree->items)
		tree->items[index * NODE_MEMBER_COUNT + NODE_NUMBER].u = tree->count - index - 1;
}

static void add_field(struct field_tree *tree, const char *name, const struct field *field,
		      const struct value *value);

static void add_record(struct field_tree *tree, const struct field_list *fields,
		       const struct value *values)
{
	for (size_t i = 0; i < fields->count; i++)
		add_field(tree, fields->items[i].name, &fields->items[i], &values[i]);
}

static void add_element(struct field_tree *tree, const struct field *list,
			const struct value *values)
{
	size_t index;

	if (has_bare_elements(list)) {
		add_field(tree, NULL, list->fields.items, values);
		return;
	}
	index = add_node(tree, NULL, NODE_RECORD, value_uint(0), ABSENT_VALUE);
	add_record(tree, &list->fields, values);
	close_node(tree, index);
}

static void add_field(struct field_tree *tree, const char *name, const struct field *field,
		      const struct value *value)
{
	enum node_type type = type_of(field);
	size_t index;

	if (type == NODE_STRING) {
		add_node(tree, name, type, ABSENT_VALUE, *value);
		return;
	}
	if (!node_is_container(type)) {
		add_node(tree, name, type, *value, enumerator_name(field, value));
		return;
	}
	index = add_node(tree, name, type, (struct value){ .state = value->state }, ABSENT_VALUE);
	if (type == NODE_RECORD && value_present(value))
		add_record(tree, &field->fields, value->items);
	for (size_t i = 0; type == NODE_LIST && value_present(value) && i < value->length; i++)
		add_element(tree, field, value->items + i * field->fields.count);
	close_node(tree, index);
}

static struct value tree_of(const struct field_list *fields, const struct value *values,
			    struct arena *arena)
{
	struct field_tree tree = { 0 };

	add_record(&tree, fields, values);
	tree = (struct field_tree){
		.items = arena_alloc(arena, tree.count, NODE_MEMBER_COUNT * sizeof(struct value))
	};
	add_record(&tree, fields, values);
	return value_list(tree.items, tree.count);
}

static bool is_integer(const struct field *field)
{
	return type_of(field) == NODE_UINT || type_of(field) == NODE_INT;
}

static bool is_text(const struct field *field)
{
	return type_of(field) == NODE_STRING;
}

static bool is_name(const struct field *field)
{
	return is_text(field) || (is_integer(field) && field->enumerator_count);
}

void probe_layout_init(struct probe_layout *layout, const struct probe *probe)
{
	static const struct {
		const char *name;
		bool (*fits)(const struct field *field);
	} rules[KNOWN_FIELD_COUNT] = {
		[KNOWN_ENTITY] = { "entity", is_integer },
		[KNOWN_CLIENT] = { "client", is_integer },
		[KNOWN_INCARNATION] = { "incarnation", is_integer },
		[KNOWN_TID] = { "tid", is_integer },
		[KNOWN_RESULT] = { "result", is_integer },
		[KNOWN_POOL] = { "pool", is_integer },
		[KNOWN_SEED] = { "seed", is_integer },
		[KNOWN_OSD] = { "osd", is_integer },
		[KNOWN_MDS] = { "mds", is_integer },
		[KNOWN_MDS_OP] = { "mds_op", is_integer },
		[KNOWN_OP] = { "op", is_name },
		[KNOWN_OBJECT] = { "object", is_text },
		[KNOWN_PATH] = { "path", is_text },
		[KNOWN_FSID] = { "fsid", is_text },
	};

	layout->probe = probe;
	for (size_t i = 0; i < KNOWN_FIELD_COUNT; i++) {
		const struct field *field = field_list_find(&probe->fields, rules[i].name);

		layout->known[i] = field && rules[i].fits(field) ? field : NULL;
	}
}

static struct value op_of(const struct probe_layout *layout, const struct value *known,
			  struct arena *arena)
{
	const struct value *code = &known[KNOWN_MDS_OP], *op = &known[KNOWN_OP];
	struct value name;

	if (value_present(code))
		return value_string(mds_op_name((uint32_t)code->u)
					    ?: arena_printf(arena, "0x%x", (unsigned)code->u));
	if (!value_present(op) || is_text(layout->known[KNOWN_OP]))
		return layout->known[KNOWN_OP] ? *op : *code;
	name = enumerator_name(layout->known[KNOWN_OP], op);
	return value_present(&name) ? name : UNKNOWN_VALUE;
}

static struct value fsid_of(const struct value *field, struct arena *arena)
{
	static const char form[] = "01234567-89ab-cdef-0123-456789abcdef";
	bool is_uuid_text = field->state == VALUE_KNOWN && field->length == strlen(form);

	for (size_t i = 0; is_uuid_text && i < field->length; i++)
		is_uuid_text = field->text[i] && strchr(form, field->text[i]);
	return is_uuid_text || field->state == VALUE_ABSENT ? *field : ceph_fsid(field, arena);
}

static void fill_columns(struct value *values, const struct probe_layout *layout,
			 const struct hit *hit, struct arena *arena)
{
	const struct field *const *has = layout->known;
	struct value known[KNOWN_FIELD_COUNT];

	for (size_t i = 0; i < KNOWN_FIELD_COUNT; i++)
		known[i] =
			has[i] ? hit->fields[has[i] - layout->probe->fields.items] : ABSENT_VALUE;
	values[COLUMN_ENTITY] =
		has[KNOWN_ENTITY] ? ceph_entity(&known[KNOWN_ENTITY]) : ABSENT_VALUE;
	values[COLUMN_CLIENT] = known[KNOWN_CLIENT];
	values[COLUMN_INCARNATION] = known[KNOWN_INCARNATION];
	values[COLUMN_TID] = known[KNOWN_TID];
	values[COLUMN_RESULT] = known[KNOWN_RESULT];
	/* On the wire, Ceph has a negative errno in an unsigned word. */
	if (has[KNOWN_RESULT] && has[KNOWN_RESULT]->value.type.bits == 32)
		values[COLUMN_RESULT].i = (int32_t)known[KNOWN_RESULT].u;
	values[COLUMN_POOL] = known[KNOWN_POOL];
	values[COLUMN_PG] = has[KNOWN_POOL] && has[KNOWN_SEED]
				    ? ceph_pg(&known[KNOWN_POOL], &known[KNOWN_SEED])
				    : ABSENT_VALUE;
	values[COLUMN_OSD] =
		!has[KNOWN_OSD] && value_present(&hit->osd) ? hit->osd : known[KNOWN_OSD];
	values[COLUMN_MDS] = known[KNOWN_MDS];
	values[COLUMN_OP] = op_of(layout, known, arena);
	values[COLUMN_OBJECT] = known[KNOWN_OBJECT];
	values[COLUMN_PATH] = known[KNOWN_PATH];
	values[COLUMN_FSID] = fsid_of(&known[KNOWN_FSID], arena);
}

void probe_row_make(struct row *row, const struct probe_layout *layout, const struct hit *hit,
		    struct arena *arena)
{
	const struct field_list *fields = &layout->probe->fields;
	const struct value *values = hit->fields;

	*row = (struct row){ .table = TABLE_PROBE };
	row->values[COLUMN_PID] = hit->pid;
	row->values[COLUMN_COMM] = hit->comm;
	row->values[COLUMN_THREAD] = value_uint(hit->thread);
	row->values[COLUMN_PROBE] = value_string(layout->probe->name);
	fill_columns(row->values, layout, hit, arena);
	if (value_present(&row->values[COLUMN_FSID])) {
		struct value *with_fsid_text =
			arena_copy(arena, values, fields->count * sizeof(*values));

		with_fsid_text[layout->known[KNOWN_FSID] - fields->items] =
			row->values[COLUMN_FSID];
		values = with_fsid_text;
	}
	row->values[COLUMN_FIELDS] = tree_of(fields, values, arena);
}

static void describe_type(const struct field *field, struct buffer *out)
{
	enum node_type type = type_of(field);

	if (!node_is_container(type)) {
		buffer_append_string(out, field->enumerator_count ? "enum" : node_type_name(type));
		return;
	}
	if (type == NODE_LIST)
		buffer_append_char(out, '[');
	if (type == NODE_LIST && has_bare_elements(field)) {
		describe_type(field->fields.items, out);
	} else {
		buffer_append_char(out, '{');
		probe_fields_describe(&field->fields, out);
		buffer_append_char(out, '}');
	}
	if (type == NODE_LIST)
		buffer_append_char(out, ']');
}

void probe_fields_describe(const struct field_list *fields, struct buffer *out)
{
	for (size_t i = 0; i < fields->count; i++) {
		buffer_printf(out, "%s%s:", i ? "," : "", fields->items[i].name);
		describe_type(&fields->items[i], out);
	}
}
