/* Client ops from before the recording: read from an Objecter's lists, or met in a later hit. */
#include "tests/unit/assert_value.h"
#include "tests/unit/rig.h"

#define APPLICATION 1
#define DISPATCHER 2
#define OBJECTER 0x5000
#define SECOND (1000 * MS)
#define CELL(row, column) (rig->rows[row]->values[COLUMN_##column])
#define WALL_US(time_ns) (RIG_EPOCH_US + (time_ns) / 1000)

/* All have one address. */
struct listed_op {
	uint64_t tid, attempts, sent_ns;
};

static struct error err;

static struct draft draft_of(struct rig *rig, const char *probe, uint64_t time_ns,
			     struct listed_op op)
{
	struct draft draft = rig_draft(rig, probe, time_ns,
				       strcmp(probe, "client.start") ? DISPATCHER : APPLICATION);

	draft.hit.clock_offset_ns = value_uint(0);
	*rig_field(rig, &draft, "objecter") = value_uint(OBJECTER);
	*rig_field(rig, &draft, "client") = value_int(4119);
	*rig_field(rig, &draft, "op") = value_uint(0x7000);
	*rig_field(rig, &draft, "tid") = value_uint(op.tid);
	*rig_field(rig, &draft, "attempts") = value_uint(op.attempts);
	*rig_field(rig, &draft, "sent_ns") = value_uint(op.sent_ns);
	*rig_field(rig, &draft, "osd") = *rig_field(rig, &draft, "paused") = value_int(0);
	return draft;
}

static void feed(struct rig *rig, const char *probe, uint64_t time_ns, struct listed_op op)
{
	struct draft draft = draft_of(rig, probe, time_ns, op);

	rig_feed(rig, &draft);
}

static void test_an_op_that_was_sent_once_has_its_start(void **state)
{
	SCOPED(rig) rig = rig_create("client.tick", 1 << 20);
	const struct listed_op op = { 7, 1, 10 * SECOND };

	(void)state;
	feed(rig, "client.ops", 60 * SECOND, op);
	feed(rig, "client.ops", 61 * SECOND, op);
	assert_true(assembler_tick(rig->assembler, 62 * SECOND, &err));
	feed(rig, "client.finish", 70 * SECOND, op);
	assert_true(assembler_finish(rig->assembler, 80 * SECOND, &err));
	assert_int_equal(rig->row_count, 2);
	assert_number(CELL(0, LATENCY), 52000000);
	assert_number(CELL(1, TIME), WALL_US(10 * SECOND));
	assert_number(CELL(1, LATENCY), 60000000);
	assert_number(CELL(1, SERIAL), CELL(0, SERIAL).u);
}

static void test_any_other_has_only_a_least_age(void **state)
{
	static const struct {
		struct listed_op op;
		uint64_t seen_ns;
	} cases[] = { { { 7, 2, 10 * SECOND }, 10 * SECOND }, { { 7, 0, 0 }, 60 * SECOND } };
	SCOPED(rig) rig = rig_create("client.tick", 1 << 20);

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		rig_restart(rig);
		feed(rig, "client.homeless_ops", 60 * SECOND, cases[i].op);
		assert_true(assembler_finish(rig->assembler, 62 * SECOND, &err));
		assert_state(CELL(0, TIME), UNKNOWN);
		assert_number(CELL(0, SEEN_AT), WALL_US(cases[i].seen_ns));
		assert_number(CELL(0, LATENCY), (62 * SECOND - cases[i].seen_ns) / 1000);
	}
}

static void test_an_end_alone_has_a_latency_if_the_stamp_can_be_trusted(void **state)
{
	const struct {
		struct listed_op op;
		struct value clock_offset_ns;
		uint64_t latency_us; /* 0 for unknown */
		bool has_start;
	} cases[] = {
		{ { 7, 1, 10 * SECOND }, value_uint(0), 50000000, true },
		{ { 7, 1, 910 * SECOND }, value_uint(900 * SECOND), 50000000, true },
		{ { 7, 2, 10 * SECOND }, value_uint(0), 50000000, false },
		{ { 7, 2, 59500 * MS }, value_uint(0), 0, false },
		{ { 7, 1, 10 * SECOND }, UNKNOWN_VALUE, 0, false },
		{ { 7, 1, 59990 * MS }, value_uint(0), 0, false },
		{ { 7, 1, 61 * SECOND }, value_uint(0), 0, false },
	};
	SCOPED(rig) rig = rig_create("client.tick", 1 << 20);

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct draft end = draft_of(rig, "client.finish", 60 * SECOND, cases[i].op);

		rig_restart(rig);
		end.hit.clock_offset_ns = cases[i].clock_offset_ns;
		rig_feed(rig, &end);
		assert_int_equal(value_present(&CELL(0, TIME)), cases[i].has_start);
		assert_int_equal(value_present(&CELL(0, LATENCY)), cases[i].latency_us != 0);
		assert_int_equal(CELL(0, LATENCY).u, cases[i].latency_us);
	}
}

static void test_an_op_that_is_ending_is_not_opened_again(void **state)
{
	SCOPED(rig) rig = rig_create("client.tick", 1 << 20);
	const struct listed_op op = { 7, 1, 10 * SECOND };

	(void)state;
	feed(rig, "client.finish", 60 * SECOND, op);
	feed(rig, "client.ops", 61 * SECOND, op);
	assert_true(assembler_finish(rig->assembler, 70 * SECOND, &err));
	assert_int_equal(rig->row_count, 1);
}

static void test_hits_that_were_still_in_the_ring_overrule_the_list(void **state)
{
	SCOPED(rig) rig = rig_create("client.tick", 1 << 20);
	const struct listed_op earlier = { 6, 1, 10 * SECOND }, op = { 7, 0, 0 };

	(void)state;
	feed(rig, "client.homeless_ops", 60 * SECOND, op);
	feed(rig, "client.finish", 58 * SECOND, earlier);
	feed(rig, "client.start", 59 * SECOND, op);
	assert_true(assembler_finish(rig->assembler, 70 * SECOND, &err));
	assert_int_equal(rig->row_count, 2);
	assert_bytes(CELL(0, STATE), KNOWN, "done");
	assert_bytes(CELL(1, STATE), KNOWN, "in_flight");
	assert_number(CELL(1, TIME), WALL_US(59 * SECOND));
}

static void test_the_list_shows_that_an_op_outlived_a_loss(void **state)
{
	SCOPED(rig) rig = rig_create("client.tick", 1 << 20);

	(void)state;
	feed(rig, "client.start", 10 * SECOND, (struct listed_op){ 7, 0, 0 });
	assembler_note_loss(rig->assembler, 0, 11 * SECOND, 12 * SECOND);
	feed(rig, "client.ops", 13 * SECOND, (struct listed_op){ 7, 1, 9996 * MS });
	assert_true(assembler_finish(rig->assembler, 20 * SECOND, &err));
	assert_int_equal(rig->row_count, 1);
	assert_bytes(CELL(0, STATE), KNOWN, "in_flight");
	assert_number(CELL(0, LATENCY), 10000000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_an_op_that_was_sent_once_has_its_start),
		cmocka_unit_test(test_any_other_has_only_a_least_age),
		cmocka_unit_test(test_an_end_alone_has_a_latency_if_the_stamp_can_be_trusted),
		cmocka_unit_test(test_an_op_that_is_ending_is_not_opened_again),
		cmocka_unit_test(test_hits_that_were_still_in_the_ring_overrule_the_list),
		cmocka_unit_test(test_the_list_shows_that_an_op_outlived_a_loss),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
