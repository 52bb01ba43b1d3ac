#include "tests/unit/example_osd_rows.h"

void example_set_stage(struct osd_example *example, enum stage stage, struct value latency_us)
{
	uint32_t *count = &example->row.values[COLUMN_STAGES].length, i = 0;

	while (i < *count && !value_is_text(&example->stages[i][SPAN_NAME], stage_names[stage]))
		i++;
	*count += i == *count;
	example->stages[i][SPAN_NAME] = value_string(stage_names[stage]);
	example->stages[i][SPAN_LATENCY] = latency_us;
}

void example_add_peer(struct osd_example *example, int osd, struct value latency_us)
{
	struct value *peer = example->peers[example->row.values[COLUMN_PEERS].length++];

	for (size_t i = 0; i < PEER_MEMBER_COUNT; i++)
		peer[i] = ABSENT_VALUE;
	peer[PEER_OSD] = value_int(osd);
	peer[PEER_LATENCY] = latency_us;
}

void example_add_delay(struct osd_example *example, struct value reason, struct value latency_us)
{
	struct value *delay = example->delays[example->row.values[COLUMN_DELAYS].length++];

	delay[SPAN_NAME] = reason;
	delay[SPAN_LATENCY] = latency_us;
}

static void add_op(struct osd_example *example, const char *name)
{
	struct value *op = example->ops[example->row.values[COLUMN_OPS].length++];

	for (size_t i = 0; i < OP_MEMBER_COUNT; i++)
		op[i] = ABSENT_VALUE;
	op[OP_NAME] = value_string(name);
}

static struct row start_row(enum table_id table, uint64_t latency_us)
{
	struct row row = { .table = table };

	row.values[COLUMN_TIME] = value_uint(EXAMPLE_TIME_US);
	row.values[COLUMN_HOST] = TEXT("node1");
	row.values[COLUMN_PID] = value_uint(2667);
	row.values[COLUMN_FSID] = TEXT("5f1c0b2e");
	row.values[COLUMN_OSD] = value_int(1);
	row.values[COLUMN_LATENCY] = value_uint(latency_us);
	return row;
}

struct row example_timer(void)
{
	struct row row = start_row(TABLE_STORE_TIMER, 212);

	row.values[COLUMN_TIMER] = TEXT("kv_commit");
	return row;
}

/* FIGURES are those of the classic line, from throttle_lat to op_lat. */
static struct value *start_op(struct osd_example *example, const char *kind,
			      const uint64_t figures[static 7])
{
	static const enum stage classic[] = { STAGE_THROTTLE, STAGE_RECEIVE, STAGE_DISPATCH,
					      STAGE_QUEUE,    STAGE_OSD,     STAGE_STORE };
	static const enum column_id absent[] = { COLUMN_SEEN_AT,     COLUMN_SHARD, COLUMN_PRIMARY,
						 COLUMN_BACKEND_TID, COLUMN_STAGE, COLUMN_SERIAL };
	struct value *values = example->row.values;

	example->row = start_row(TABLE_OSD_OP, figures[ARRAY_SIZE(classic)]);
	for (size_t i = 0; i < ARRAY_SIZE(absent); i++)
		values[absent[i]] = ABSENT_VALUE;
	values[COLUMN_ENTITY] = TEXT("client");
	values[COLUMN_CLIENT] = value_int(4137);
	values[COLUMN_TID] = value_uint(6);
	values[COLUMN_STATE] = TEXT(STATE_DONE);
	values[COLUMN_RESULT] = value_int(0);
	values[COLUMN_KIND] = value_string(kind);
	values[COLUMN_POOL] = value_int(1);
	values[COLUMN_PG] = value_uint(pg_pack(1, 0x1a));
	values[COLUMN_OBJECT] = TEXT("b");
	values[COLUMN_OPS] = value_list(example->ops[0], 0);
	values[COLUMN_STAGES] = value_list(example->stages[0], 0);
	values[COLUMN_PEERS] = value_list(example->peers[0], 0);
	values[COLUMN_DELAYS] = value_list(example->delays[0], 0);
	for (size_t i = 0; i < ARRAY_SIZE(classic); i++)
		example_set_stage(example, classic[i], value_uint(figures[i]));
	return values;
}

struct row *example_op_r(struct osd_example *example)
{
	struct value *values =
		start_op(example, KIND_READ, (uint64_t[]){ 2, 15, 13, 79, 35, 231, 380 });

	values[COLUMN_TID] = value_uint(5);
	values[COLUMN_OBJECT] = TEXT("a");
	values[COLUMN_SIZE] = value_uint(4096);
	add_op(example, "read");
	return &example->row;
}

struct row *example_op_w(struct osd_example *example)
{
	struct value *values =
		start_op(example, KIND_WRITE, (uint64_t[]){ 2, 15, 13, 79, 315, 1760, 3482 });

	values[COLUMN_SIZE] = value_uint(77);
	add_op(example, "writefull");
	example_add_peer(example, 0, value_uint(2833));
	example_add_peer(example, 2, value_uint(3103));
	return &example->row;
}

struct row *example_subop_w(struct osd_example *example)
{
	struct value *values =
		start_op(example, KIND_SUB_WRITE, (uint64_t[]){ 1, 19, 13, 126, 127, 1915, 2250 });

	values[COLUMN_OSD] = value_int(0);
	values[COLUMN_PRIMARY] = value_int(1);
	values[COLUMN_SIZE] = value_uint(771);
	add_op(example, "write");
	example->ops[0][OP_OFFSET] = value_uint(0);
	example->ops[0][OP_LENGTH] = value_uint(77);
	add_op(example, "setattrs");
	return &example->row;
}
