#include "schema/row/column.h"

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

#define SCALAR(id, name, type) { name, TYPE_##type, NULL, 0 },
#define NESTED(id, name, type, record) \
	{ name, TYPE_##type, record##_members, ARRAY_SIZE(record##_members) },
const struct column columns[COLUMN_COUNT] = { COLUMNS(SCALAR, NESTED) };
