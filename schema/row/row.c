#include "schema/row/row.h"

#include "schema/base/memory.h"
#include "schema/row/fields.h"

static const struct column acting_members[] = {
	{ .name = "osd", .type = TYPE_INT },
};

static const struct column op_members[OP_MEMBER_COUNT] = {
	[OP_NAME] = { .name = "op", .type = TYPE_TEXT },
	[OP_OFFSET] = { .name = "offset", .type = TYPE_UINT },
	[OP_LENGTH] = { .name = "length", .type = TYPE_UINT },
	[OP_CLASS] = { .name = "class", .type = TYPE_TEXT },
	[OP_METHOD] = { .name = "method", .type = TYPE_TEXT },
};

static const struct column stage_members[SPAN_MEMBER_COUNT] = {
	[SPAN_NAME] = { .name = "stage", .type = TYPE_TEXT },
	[SPAN_LATENCY] = { .name = "latency_us", .type = TYPE_UINT },
};

static const struct column delay_members[SPAN_MEMBER_COUNT] = {
	[SPAN_NAME] = { .name = "reason", .type = TYPE_TEXT },
	[SPAN_LATENCY] = { .name = "latency_us", .type = TYPE_UINT },
};

static const struct column peer_members[PEER_MEMBER_COUNT] = {
	[PEER_OSD] = { .name = "osd", .type = TYPE_INT },
	[PEER_LATENCY] = { .name = "latency_us", .type = TYPE_UINT },
	[PEER_QUEUE] = { .name = "queue_us", .type = TYPE_UINT },
	[PEER_KIND] = { .name = "kind", .type = TYPE_TEXT },
	[PEER_SHARD] = { .name = "shard", .type = TYPE_INT },
	[PEER_BACKEND_TID] = { .name = "backend_tid", .type = TYPE_UINT },
};

static const struct column node_members[NODE_MEMBER_COUNT] = {
	[NODE_NAME] = { .name = "name", .type = TYPE_TEXT },
	[NODE_TYPE] = { .name = "type", .type = TYPE_UINT },
	[NODE_NUMBER] = { .name = "number", .type = TYPE_UINT },
	[NODE_TEXT] = { .name = "text", .type = TYPE_TEXT },
};

static const struct column bucket_members[BUCKET_MEMBER_COUNT] = {
	[BUCKET_FROM] = { .name = "from_us", .type = TYPE_UINT },
	[BUCKET_OPS] = { .name = "count", .type = TYPE_UINT },
};

static const struct column times_members[TIMES_MEMBER_COUNT] = {
	[TIMES_MEASURE] = { .name = "measure", .type = TYPE_TEXT },
	[TIMES_NAME] = { .name = "name", .type = TYPE_TEXT },
	[TIMES_OSD] = { .name = "osd", .type = TYPE_INT },
	[TIMES_COUNT] = { .name = "count", .type = TYPE_UINT },
	[TIMES_TOTAL] = { .name = "total_us", .type = TYPE_UINT },
	[TIMES_MIN] = { .name = "min_us", .type = TYPE_UINT },
	[TIMES_MAX] = { .name = "max_us", .type = TYPE_UINT },
	[TIMES_DEVIATION] = { .name = "deviation_us", .type = TYPE_UINT },
};

#define SCALAR(id, name, type, tables) { name, TYPE_##type, tables, NULL, 0 },
#define NESTED(id, name, type, tables, record) \
	{ name, TYPE_##type, tables, record##_members, ARRAY_SIZE(record##_members) },
const struct column columns[COLUMN_COUNT] = { COLUMNS(SCALAR, NESTED) };

const char *const table_names[TABLE_COUNT] = {
	[TABLE_CLIENT_OP] = "client_op",
	[TABLE_OSD_OP] = "osd_op",
	[TABLE_KERNEL_OP] = "kernel_op",
	[TABLE_MDS_OP] = "mds_op",
	[TABLE_STORE_TIMER] = "store_timer",
	[TABLE_EVENT] = "event",
	[TABLE_PROBE] = "probe",
	[TABLE_SPAN] = "span",
	[TABLE_OP_SUMMARY] = "op_summary",
};

static size_t padded(size_t bytes)
{
	return (bytes + 7) & ~(size_t)7;
}

static inline size_t text_bytes(const struct column *column, const struct value *value)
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

static inline void move_text(const struct column *column, struct value *value, char **space)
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

#define IF_TEXT(id, name, type, tables) | (uint64_t)(TYPE_##type == TYPE_TEXT) << COLUMN_##id
#define ALWAYS(id, ...) | 1ull << COLUMN_##id
/* The columns whose values point to something. */
static const uint64_t indirect_columns = 0 COLUMNS(IF_TEXT, ALWAYS);
_Static_assert(COLUMN_COUNT <= 64, "each column needs a bit");

struct row *row_clone(const struct row *row)
{
	size_t bytes = sizeof(*row);
	struct row *clone;
	uint64_t filled = 0;
	char *space;

	for (uint64_t left = indirect_columns; left; left &= left - 1) {
		int id = __builtin_ctzll(left);

		if (!row->values[id].length)
			continue;
		filled |= 1ull << id;
		bytes += outside_bytes(&columns[id], &row->values[id]);
	}
	clone = memory_resize(NULL, 1, bytes);
	*clone = *row;
	space = (char *)(clone + 1);
	for (; filled; filled &= filled - 1)
		move_inside(&columns[__builtin_ctzll(filled)],
			    &clone->values[__builtin_ctzll(filled)], &space);
	return clone;
}
