#include "tracer/store/codec/declaration.h"

#include "schema/base/scoped.h"

static void append_column(struct buffer *out, const struct column *column)
{
	RELEASED_BY(buffer_release) struct buffer members = { 0 };

	for (size_t i = 0; i < column->member_count; i++)
		append_column(&members, &column->members[i]);
	section_append_string(out, column->name);
	varint_append(out, column->type);
	section_append(out, members.bytes, members.length);
}

void declaration_append_table(struct buffer *out, enum table_id table, const enum column_id *ids,
			      size_t count)
{
	RELEASED_BY(buffer_release) struct buffer declaration = { 0 };

	section_append_string(&declaration, row_types[table].name);
	for (size_t i = 0; i < count; i++)
		append_column(&declaration, &columns[ids[i]]);
	section_append(out, declaration.bytes, declaration.length);
}

void declaration_append_all(struct buffer *out)
{
	RELEASED_BY(buffer_release) struct buffer tables = { 0 };

	for (enum table_id table = 0; table < TABLE_COUNT; table++) {
		enum column_id ids[COLUMN_COUNT];
		size_t count = 0;

		for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
			if (table_has(table, id))
				ids[count++] = id;
		}
		declaration_append_table(&tables, table, ids, count);
	}
	section_append(out, tables.bytes, tables.length);
}

enum table_id declaration_take_table(struct cursor *declarations)
{
	struct cursor name = section_take(declarations);
	enum table_id table = 0;

	while (table < TABLE_COUNT && !section_is(name, row_types[table].name))
		table++;
	return table;
}

const struct column *declaration_take_column(struct cursor *declarations,
					     const struct column *candidates, size_t count,
					     struct cursor *members)
{
	struct cursor name = section_take(declarations);
	uint64_t type = cursor_varint(declarations);

	*members = section_take(declarations);
	for (size_t i = 0; i < count; i++) {
		if (candidates[i].type == type && section_is(name, candidates[i].name))
			return &candidates[i];
	}
	return NULL;
}
