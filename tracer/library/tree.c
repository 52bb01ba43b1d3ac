#include "tracer/library/tree.h"

#include "schema/row/fields.h"
#include "tracer/format/value_format.h"

/* The type numbers of trace files and of cephtrace.h are two separate stable interfaces. */
static const enum cephtrace_type public_types[] = {
	[TYPE_UINT] = CEPHTRACE_UINT,  [TYPE_INT] = CEPHTRACE_INT,
	[TYPE_BOOL] = CEPHTRACE_BOOL,  [TYPE_FLOAT] = CEPHTRACE_FLOAT,
	[TYPE_TEXT] = CEPHTRACE_TEXT,  [TYPE_TIME] = CEPHTRACE_TIME,
	[TYPE_PG] = CEPHTRACE_PG,      [TYPE_LIST] = CEPHTRACE_LIST,
	[TYPE_MAP] = CEPHTRACE_RECORD, [TYPE_FIELDS] = CEPHTRACE_RECORD,
};

static const enum cephtrace_type public_field_types[] = {
	[NODE_FOREIGN] = CEPHTRACE_NO_TYPE, [NODE_UINT] = CEPHTRACE_UINT,
	[NODE_INT] = CEPHTRACE_INT,	    [NODE_BOOL] = CEPHTRACE_BOOL,
	[NODE_DOUBLE] = CEPHTRACE_FLOAT,    [NODE_STRING] = CEPHTRACE_TEXT,
	[NODE_FLOAT] = CEPHTRACE_FLOAT,	    [NODE_POINTER] = CEPHTRACE_POINTER,
	[NODE_LIST] = CEPHTRACE_LIST,	    [NODE_RECORD] = CEPHTRACE_RECORD,
};

static const enum cephtrace_state public_states[] = {
	[VALUE_UNKNOWN] = CEPHTRACE_UNKNOWN,
	[VALUE_KNOWN] = CEPHTRACE_KNOWN,
	[VALUE_CUT] = CEPHTRACE_CUT,
	[VALUE_ABSENT] = CEPHTRACE_ABSENT,
};

static struct cephtrace_value node_of(struct arena *arena, const struct column *column,
				      const struct value *value);

static void make_room(struct arena *arena, struct cephtrace_value *node, size_t members)
{
	node->members = arena_take(arena, members * sizeof(*node));
	node->length = 0;
}

static void add_member(struct cephtrace_value *node, const char *name,
		       struct cephtrace_value member)
{
	member.name = name;
	node->members[node->length++] = member;
}

/* As in JSON, a record of one member is that member alone. */
static struct cephtrace_value element_of(struct arena *arena, const struct column *list,
					 const struct value *record)
{
	struct cephtrace_value node = { .type = CEPHTRACE_RECORD, .state = CEPHTRACE_KNOWN };

	if (list->member_count == 1)
		return node_of(arena, list->members, record);
	make_room(arena, &node, list->member_count);
	for (size_t i = 0; i < list->member_count; i++)
		add_member(&node, list->members[i].name,
			   node_of(arena, &list->members[i], &record[i]));
	return node;
}

static const char *string_from(struct arena *arena, const struct value *text)
{
	return value_present(text) ? arena_copy(arena, text->text, text->length) : NULL;
}

static void add_records(struct arena *arena, struct cephtrace_value *node,
			const struct column *column, const struct value *list)
{
	make_room(arena, node, list->length);
	for (size_t i = 0; i < list->length; i++) {
		const struct value *record = &list->items[i * column->member_count];

		if (column->type == TYPE_MAP)
			add_member(node, string_from(arena, &record[0]) ?: UNKNOWN_MARK,
				   node_of(arena, &column->members[1], &record[1]));
		else
			add_member(node, NULL, element_of(arena, column, record));
	}
}

/* Converts VALUE without its members, which the caller adds to a list or record. */
static struct cephtrace_value bare_node(struct arena *arena, enum cephtrace_type type,
					const struct value *value)
{
	struct cephtrace_value node = { .type = type, .state = public_states[value->state] };

	if (!value_present(value))
		return node;
	if (type == CEPHTRACE_TEXT) {
		node.text = arena_copy(arena, value->text, value->length);
		node.length = value->length;
	} else {
		node.u = value->u;
	}
	return node;
}

static void add_fields(struct arena *arena, struct cephtrace_value *node, struct field_nodes fields)
{
	struct field_node field;
	size_t count = 0;

	for (struct field_nodes ahead = fields; field_nodes_next(&ahead, &field);)
		count++;
	make_room(arena, node, count);
	while (field_nodes_next(&fields, &field)) {
		struct cephtrace_value member =
			bare_node(arena, public_field_types[field.type], &field.value);

		member.enumerator = string_from(arena, &field.label);
		if (node_is_container(field.type))
			add_fields(arena, &member, field.children);
		if (node->type == CEPHTRACE_LIST)
			add_member(node, NULL, member);
		else
			add_member(node, string_from(arena, &field.name) ?: "", member);
	}
}

static struct cephtrace_value node_of(struct arena *arena, const struct column *column,
				      const struct value *value)
{
	struct cephtrace_value node = bare_node(arena, public_types[column->type], value);

	if (column->type == TYPE_FIELDS)
		add_fields(arena, &node, field_nodes_of(value));
	else if (column->member_count && value_present(value))
		add_records(arena, &node, column, value);
	return node;
}

const struct cephtrace_value *tree_of_row(struct arena *arena, const struct row *row)
{
	struct cephtrace_value *root = arena_take(arena, sizeof(*root));
	struct value table = value_string(row_types[row->table].name);

	*root = (struct cephtrace_value){ .type = CEPHTRACE_RECORD, .state = CEPHTRACE_KNOWN };
	make_room(arena, root, 1 + COLUMN_COUNT);
	add_member(root, "type", node_of(arena, COLUMN_OF_TYPE(TYPE_TEXT), &table));
	for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
		if (id != COLUMN_SERIAL && table_has(row->table, id))
			add_member(root, columns[id].name,
				   node_of(arena, &columns[id], &row->values[id]));
	}
	return root;
}
