/* An Objecter that shuts down throws its open ops away, and its process may connect again. */
#include "tests/unit/assert_value.h"
#include "tests/unit/rig.h"

#define APPLICATION 1
#define DISPATCHER 2
#define CELL(row, column) (rig->rows[row]->values[COLUMN_##column])

struct start {
	int64_t objecter, client, op, attempts;
};

static struct error err;

static void feed_start(struct rig *rig, uint64_t time_ns, uint32_t thread, struct start start)
{
	struct draft draft = rig_draft(rig, "client.start", time_ns, thread);

	*rig_field(rig, &draft, "objecter") = value_int(start.objecter);
	*rig_field(rig, &draft, "client") = value_int(start.client);
	*rig_field(rig, &draft, "op") = *rig_field(rig, &draft, "tid") = value_int(start.op);
	*rig_field(rig, &draft, "attempts") = value_int(start.attempts);
	*rig_field(rig, &draft, "osd") = *rig_field(rig, &draft, "paused") = value_int(0);
	rig_feed(rig, &draft);
}

static void test_a_shutdown_ends_the_ops_of_that_objecter_alone(void **state)
{
	SCOPED(rig) rig = rig_create("client.start", 1 << 20);

	(void)state;
	feed_start(rig, 1 * MS, APPLICATION, (struct start){ 0x5000, 4119, 2, 0 });
	feed_start(rig, 1 * MS, APPLICATION, (struct start){ 0x5000, 4119, 3, 0 });
	feed_start(rig, 1 * MS, APPLICATION, (struct start){ 0x6000, 4120, 4, 0 });
	feed_start(rig, 5 * MS, APPLICATION, (struct start){ 0x5000, 4119, 2, 1 });
	/* This one is from before the recording. */
	feed_start(rig, 5 * MS, APPLICATION, (struct start){ 0x5000, 4119, 1, 1 });
	assert_true(assembler_finish(rig->assembler, 900 * MS, &err));
	assert_int_equal(rig->row_count, 4);
	for (size_t i = 0; i < 4; i++) {
		assert_bytes(CELL(i, STATE), KNOWN, i == 2 ? "in_flight" : "unknown_end");
		assert_number(CELL(i, ATTEMPTS), 1);
	}
	assert_number(CELL(1, LATENCY), 4000);
	assert_state(CELL(3, LATENCY), UNKNOWN);
}

static void test_a_resend_by_a_new_map_is_no_shutdown(void **state)
{
	SCOPED(rig) rig = rig_create("client.start", 1 << 20);
	struct draft map = rig_draft(rig, "client.map", 2 * MS, DISPATCHER);

	(void)state;
	feed_start(rig, 1 * MS, APPLICATION, (struct start){ 0x5000, 4119, 1, 0 });
	rig_feed(rig, &map);
	feed_start(rig, 3 * MS, DISPATCHER, (struct start){ 0x5000, 4119, 1, 1 });
	assert_true(assembler_finish(rig->assembler, 9 * MS, &err));
	assert_bytes(CELL(0, STATE), KNOWN, "in_flight");
	assert_number(CELL(0, ATTEMPTS), 2);
}

static void test_a_new_connection_at_the_same_addresses_inherits_nothing(void **state)
{
	SCOPED(rig) rig = rig_create("client.start", 1 << 20);

	(void)state;
	feed_start(rig, 1 * MS, APPLICATION, (struct start){ 0x5000, 4119, 1, 0 });
	feed_start(rig, 2 * MS, APPLICATION, (struct start){ 0x5000, 4119, 1, 1 });
	feed_start(rig, 7 * MS, APPLICATION, (struct start){ 0x5000, 4120, 1, 0 });
	assert_true(assembler_finish(rig->assembler, 9 * MS, &err));
	assert_int_equal(rig->row_count, 2);
	assert_bytes(CELL(1, STATE), KNOWN, "in_flight");
	assert_number(CELL(1, LATENCY), 2000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_shutdown_ends_the_ops_of_that_objecter_alone),
		cmocka_unit_test(test_a_resend_by_a_new_map_is_no_shutdown),
		cmocka_unit_test(test_a_new_connection_at_the_same_addresses_inherits_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
