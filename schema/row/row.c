#include "schema/row/row.h"

#include "schema/base/memory.h"

const struct op_side *row_side(const struct row *row)
{
	const struct row_type *type = &row_types[row->table];
	const struct value *kind = &row->values[COLUMN_KIND];

	if (type->subop_side &&
	    (value_is_text(kind, KIND_SUB_WRITE) || value_is_text(kind, KIND_SUB_READ)))
		return type->subop_side;
	return type->side;
}

static size_t padded(size_t bytes)
{
	return (bytes + 7) & ~(size_t)7;
}

static size_t text_bytes(const struct column *column, const struct value *value)
{
	return column->type == TYPE_TEXT && value_present(value) ? padded(value->length) : 0;
}

static size_t outside_bytes(const struct column *column, const struct value *value)
{
	size_t bytes = text_bytes(column, value);
	const struct value *item = value->items;

	for (size_t i = 0; column->member_count && value_present(value) && i < value->length; i++) {
		for (size_t j = 0; j < column->member_count; j++)
			bytes += sizeof(*item) + text_bytes(&column->members[j], item++);
	}
	return bytes;
}

static void move_text(const struct column *column, struct value *value, char **space)
{
	if (!text_bytes(column, value))
		return;
	value->text = memcpy(*space, value->text, value->length);
	*space += padded(value->length);
}

/* Copies what VALUE points to into *SPACE, and points it there. */
static void move_inside(const struct column *column, struct value *value, char **space)
{
	size_t bytes = value->length * column->member_count * sizeof(struct value);
	struct value *item = (struct value *)*space;

	move_text(column, value, space);
	if (!bytes || !value_present(value))
		return;
	value->items = memcpy(item, value->items, bytes);
	*space += bytes;
	for (size_t i = 0; i < value->length; i++) {
		for (size_t j = 0; j < column->member_count; j++)
			move_text(&column->members[j], item++, space);
	}
}

struct row *row_clone(const struct row *row)
{
	size_t bytes = sizeof(*row);
	struct row *clone;
	char *space;

	for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
		if (row->values[id].length)
			bytes += outside_bytes(&columns[id], &row->values[id]);
	}
	clone = memory_resize(NULL, 1, bytes);
	*clone = *row;
	space = (char *)(clone + 1);
	for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
		if (row->values[id].length)
			move_inside(&columns[id], &clone->values[id], &space);
	}
	return clone;
}
