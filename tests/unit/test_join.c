#include "tracer/request/join.h"

#include "tests/unit/assert_text.h"

#define WINDOW_OPS 3000
#define FILLING 20000 /* ops, which are several windows */
#define SECOND_US 1000000

struct rig {
	struct op_record_maker maker;
	struct join *join;
	const char *host, *namespace; /* of the rows to come */
	uint64_t tid, time_us;	      /* the latest that is_joined_across used */
	size_t by_op_count[4];	      /* the requests that were handed on */
};

static void count(void *context, struct request *request)
{
	struct rig *rig = context;
	size_t ops = 0;

	FOR_EACH_OP(op, request) {
		assert_int_equal(op->id.tid, request->ops->id.tid);
		assert_true(op->side->is_replica || value_is_text(&op->object, "name"));
		ops++;
	}
	rig->by_op_count[min_u64(ops, 3)]++;
	request_destroy(request);
}

static int set_up(void **state)
{
	struct rig *rig = *state = NEW(struct rig);

	rig->join = join_create((struct request_sink){ count, rig }, WINDOW_OPS);
	return 0;
}

static int tear_down(void **state)
{
	struct rig *rig = *state;

	join_destroy(rig->join);
	op_record_maker_release(&rig->maker);
	free(rig);
	return 0;
}

static void add(struct rig *rig, enum table_id table, uint64_t tid, uint64_t time_us,
		uint64_t latency_us)
{
	struct row row = { .table = table };

	row.values[COLUMN_HOST] = value_string(rig->host);
	row.values[COLUMN_NAMESPACE] = value_string(rig->namespace);
	row.values[COLUMN_ENTITY] = value_string("client");
	row.values[COLUMN_STATE] = value_string(STATE_DONE);
	row.values[COLUMN_CLIENT] = value_int(4119);
	row.values[COLUMN_TID] = value_uint(tid);
	row.values[COLUMN_TIME] = value_uint(time_us);
	row.values[COLUMN_LATENCY] = value_uint(latency_us);
	row.values[COLUMN_OBJECT] = row.values[COLUMN_PATH] = value_string("name");
	join_add(rig->join, op_record_make(&rig->maker, &row));
}

static void parts_meet_while_the_window_moves(void **state)
{
	struct rig *rig = *state;

	for (uint64_t i = 0; i < FILLING + 100; i++) {
		if (i < FILLING)
			add(rig, TABLE_CLIENT_OP, i, i, 500);
		if (i >= 100)
			add(rig, TABLE_OSD_OP, i - 100, i, 300);
	}
	assert_in_range(rig->by_op_count[2], FILLING / 2, FILLING - 100);
	join_finish(rig->join);
	assert_int_equal(rig->by_op_count[2], FILLING);
	assert_int_equal(rig->by_op_count[1], 0);
}

static void only_a_request_that_is_under_way_outlasts_the_window(void **state)
{
	struct rig *rig = *state;

	add(rig, TABLE_CLIENT_OP, 0, 0, 30ull * SECOND_US);
	add(rig, TABLE_CLIENT_OP, 1, 0, 500);
	for (uint64_t i = 2; i < FILLING; i++)
		add(rig, TABLE_CLIENT_OP, i, 1000 * i, 500);
	add(rig, TABLE_OSD_OP, 0, 29 * SECOND_US, 300);
	add(rig, TABLE_OSD_OP, 1, 29 * SECOND_US, 300);
	join_finish(rig->join);
	assert_int_equal(rig->by_op_count[2], 1);
	assert_int_equal(rig->by_op_count[1], FILLING);
}

static void stuck_requests_and_one_endless_one_do_not_pile_up(void **state)
{
	struct rig *rig = *state;

	for (uint64_t i = 1; i <= FILLING; i++)
		add(rig, TABLE_CLIENT_OP, i, i, 3600ull * SECOND_US);
	assert_in_range(rig->by_op_count[1], FILLING / 2, FILLING);
	for (uint64_t i = 0; i < FILLING; i++)
		add(rig, TABLE_OSD_OP, 0, FILLING + i, 1);
	assert_in_range(rig->by_op_count[3], 2, FILLING);
}

static void assert_joined_though_ahead(struct rig *rig, const char *osd_host)
{
	const uint64_t ahead = 1000, gap_us = 1000;

	for (uint64_t i = 0; i < FILLING + ahead; i++) {
		rig->host = NULL;
		if (i < FILLING)
			add(rig, TABLE_CLIENT_OP, i, i * gap_us, 500);
		rig->host = osd_host;
		if (i >= ahead)
			add(rig, TABLE_OSD_OP, i - ahead, i * gap_us, 300);
		else if (osd_host && i == 1)
			add(rig, TABLE_OSD_OP, FILLING, i * gap_us, 300);
	}
	join_finish(rig->join);
	assert_int_equal(rig->by_op_count[2], FILLING);
}

static void a_clock_may_be_ahead(void **state)
{
	assert_joined_though_ahead(*state, NULL);
}

static void the_clock_of_another_host_may_be_ahead(void **state)
{
	assert_joined_though_ahead(*state, "other");
}

/* Adds both ops of a request, as the first and the last of SPAN ops that are STEP_US apart. */
static bool is_joined_across(struct rig *rig, uint64_t span, uint64_t step_us)
{
	size_t joined_before = rig->by_op_count[2];

	add(rig, TABLE_CLIENT_OP, ++rig->tid, rig->time_us += step_us, 500);
	for (uint64_t i = 2; i < span; i++)
		add(rig, TABLE_CLIENT_OP, ++rig->tid, rig->time_us += step_us, 500);
	add(rig, TABLE_OSD_OP, rig->tid - (span - 2), rig->time_us += step_us, 300);
	join_finish(rig->join);
	return rig->by_op_count[2] > joined_before;
}

/* Neither the rate of ops nor the history of the trace moves the window's edge. */
static void the_window_alone_decides_what_is_joined(void **state)
{
	static const uint64_t steps_us[] = { 0, 1, 50, 1000, SECOND_US, 1 };
	struct rig *rig = *state;

	for (size_t i = 0; i < ARRAY_SIZE(steps_us); i++) {
		assert_true(is_joined_across(rig, 2, steps_us[i]));
		assert_true(is_joined_across(rig, WINDOW_OPS, steps_us[i]));
		assert_false(is_joined_across(rig, WINDOW_OPS + 1, steps_us[i]));
	}
}

static void ops_with_long_names_count_twice(void **state)
{
	char namespace[JOIN_NAME_BYTES_PER_OP] = { 0 };
	struct rig *rig = *state;

	rig->namespace = memset(namespace, 'n', sizeof(namespace) - 1);
	assert_true(is_joined_across(rig, WINDOW_OPS / 2, 1));
	assert_false(is_joined_across(rig, WINDOW_OPS / 2 + 1, 1));
}

static void ops_can_be_added_after_a_finish(void **state)
{
	struct rig *rig = *state;

	add(rig, TABLE_CLIENT_OP, 7, 0, 500);
	join_finish(rig->join);
	add(rig, TABLE_CLIENT_OP, 7, 0, 500);
	add(rig, TABLE_OSD_OP, 7, 0, 300);
	join_finish(rig->join);
	assert_int_equal(rig->by_op_count[1], 1);
	assert_int_equal(rig->by_op_count[2], 1);
}

static void the_mds_has_its_own_numbers(void **state)
{
	struct rig *rig = *state;

	add(rig, TABLE_KERNEL_OP, 7, 0, 500);
	add(rig, TABLE_MDS_OP, 7, 0, 500);
	join_finish(rig->join);
	assert_int_equal(rig->by_op_count[1], 2);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(parts_meet_while_the_window_moves),
		TEST(only_a_request_that_is_under_way_outlasts_the_window),
		TEST(stuck_requests_and_one_endless_one_do_not_pile_up),
		TEST(a_clock_may_be_ahead),
		TEST(the_clock_of_another_host_may_be_ahead),
		TEST(the_window_alone_decides_what_is_joined),
		TEST(ops_with_long_names_count_twice),
		TEST(ops_can_be_added_after_a_finish),
		TEST(the_mds_has_its_own_numbers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
