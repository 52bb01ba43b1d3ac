#include "schema/row.h"

#include "schema/base/memory.h"
#include "schema/fields.h"
#include "schema/stage.h"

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
	[SPAN_NAME] = { .name = "stage", .type = TYPE_TEXT, .share = stage_share_name },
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

#define SCALAR(id, name, type, tables) { name, TYPE_##type, tables, NULL, 0, NULL },
#define NESTED(id, name, type, tables, record) \
	{ name, TYPE_##type, tables, record##_members, ARRAY_SIZE(record##_members), NULL },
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
};

static size_t padded(size_t bytes)
{
	return (bytes + 7) & ~(size_t)7;
}

static size_t outside_bytes(const struct column *column, const struct value *value)
{
	size_t bytes = 0;

	if (!value_present(value))
		return 0;
	if (column->type == TYPE_TEXT)
		return padded(value->length);
	for (size_t i = 0; i < value->length * column->member_count; i++) {
		bytes +=
			sizeof(struct value) +
			outside_bytes(&column->members[i % column->member_count], &value->items[i]);
	}
	return bytes;
}

/* Copies what VALUE points to into *SPACE, and points it there. */
static void move_inside(const struct column *column, struct value *value, char **space)
{
	size_t count = value->length * column->member_count;
	struct value *items = (struct value *)*space;

	if (!value_present(value) || !value->length)
		return;
	if (column->type == TYPE_TEXT) {
		value->text = memcpy(*space, value->text, value->length);
		*space += padded(value->length);
	} else if (count) {
		value->items = memcpy(items, value->items, count * sizeof(*items));
		*space += count * sizeof(*items);
		for (size_t i = 0; i < count; i++)
			move_inside(&column->members[i % column->member_count], &items[i], space);
	}
}

struct row *row_clone(const struct row *row)
{
	size_t bytes = sizeof(*row);
	struct row *clone;
	char *space;

	for (size_t i = 0; i < COLUMN_COUNT; i++)
		bytes += outside_bytes(&columns[i], &row->values[i]);
	clone = memory_resize(NULL, 1, bytes);
	*clone = *row;
	clone->text_lease = 0;
	space = (char *)(clone + 1);
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		move_inside(&columns[i], &clone->values[i], &space);
	return clone;
}
