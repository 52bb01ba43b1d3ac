/* The pairing of a client's hits, in the orders and with the losses that can happen. */
#include "tests/unit/assert_value.h"
#include "tests/unit/rig.h"

#define APPLICATION 1
#define MESSENGER 2
#define DISPATCHER 3
#define OBJECTER 0x5000
#define RIG SCOPED(rig) rig = ((void)state, rig_create("client.start", 1 << 20))
#define SET(path, number) (*rig_field(rig, &draft, path) = value_int(number))
#define CELL(row, column) (rig->rows[row]->values[COLUMN_##column])

struct op {
	int64_t address, tid, attempts;
};

static struct error err;

static struct draft draft_op(struct rig *rig, const char *probe, uint64_t time_ns, uint32_t thread,
			     struct op op)
{
	struct draft draft = rig_draft(rig, probe, time_ns, thread);

	SET("objecter", OBJECTER);
	SET("op", op.address);
	SET("tid", op.tid);
	SET("attempts", op.attempts);
	SET("entity", 8);
	SET("client", 4119);
	SET("osd", 2);
	SET("paused", 0);
	return draft;
}

static void start(struct rig *rig, uint64_t time_ns, uint32_t thread, struct op op)
{
	struct draft draft = draft_op(rig, "client.start", time_ns, thread, op);

	rig_feed(rig, &draft);
}

static void reply(struct rig *rig, uint32_t thread, int64_t tid, int attempt, int result)
{
	struct draft draft = rig_draft(rig, "client.reply", 0, thread);

	SET("objecter", OBJECTER);
	SET("tid", tid);
	SET("attempt", attempt);
	SET("result", result);
	rig_feed(rig, &draft);
}

static void finish(struct rig *rig, uint64_t time_ns, uint32_t thread, struct op op, int cancel)
{
	struct draft draft = draft_op(rig, "client.finish", time_ns, thread, op);

	SET("cancel_result", cancel);
	rig_feed(rig, &draft);
}

static void test_three_hits_make_one_row(void **state)
{
	RIG;

	start(rig, 5 * MS, APPLICATION, (struct op){ 0xa0, 1, 0 });
	reply(rig, MESSENGER, 1, 0, -2);
	assert_int_equal(rig->row_count, 0);
	finish(rig, 7 * MS, MESSENGER, (struct op){ 0xa0, 1, 1 }, 0);
	assert_true(assembler_finish(rig->assembler, 9 * MS, &err));
	assert_int_equal(rig->row_count, 1);
	assert_number(CELL(0, TIME), RIG_EPOCH_US + 5000);
	assert_number(CELL(0, LATENCY), 2000);
	assert_number(CELL(0, RESULT), -2);
	assert_bytes(CELL(0, STATE), KNOWN, "done");
	assert_bytes(CELL(0, ENTITY), KNOWN, "client");
	assert_state(CELL(0, SERIAL), ABSENT);
	/* What the hits did not have. */
	assert_state(CELL(0, OBJECT), UNKNOWN);
	assert_state(CELL(0, SIZE), UNKNOWN);
	assert_state(CELL(0, PG), UNKNOWN);
	assert_state(CELL(0, WRITE), UNKNOWN);
}

static void test_what_cannot_be_read_at_the_end_comes_from_the_start(void **state)
{
	RIG;
	struct draft draft =
		draft_op(rig, "client.start", MS, APPLICATION, (struct op){ 0xa0, 1, 0 });

	*rig_field(rig, &draft, "fsid") = value_string("0123456789abcdef");
	*rig_field(rig, &draft, "object") = value_string("name");
	rig_feed(rig, &draft);
	finish(rig, 2 * MS, MESSENGER, (struct op){ 0xa0, 1, 1 }, 0);
	assert_bytes(CELL(0, FSID), KNOWN, "30313233-3435-3637-3839-616263646566");
	assert_bytes(CELL(0, OBJECT), KNOWN, "name");
	assert_state(CELL(0, NAMESPACE), UNKNOWN);
}

static void test_a_hit_without_its_client_leaves_no_stuck_op(void **state)
{
	for (int unreadable = 0; unreadable < 2; unreadable++) {
		RIG;

		for (int i = 0; i < 2; i++) {
			struct draft draft =
				draft_op(rig, i ? "client.finish" : "client.start", (1 + i) * MS,
					 APPLICATION, (struct op){ 0xa0, 1, i });

			if (i == unreadable)
				*rig_field(rig, &draft, "client") = UNKNOWN_VALUE;
			rig_feed(rig, &draft);
		}
		assert_true(assembler_finish(rig->assembler, 5000 * MS, &err));
		assert_int_equal(rig->row_count, 2);
		assert_bytes(CELL(0, STATE), KNOWN, "done");
		assert_bytes(CELL(1, STATE), KNOWN, "unknown_end");
	}
}

static void test_a_result_needs_the_right_reply_on_the_same_thread(void **state)
{
	RIG;

	reply(rig, MESSENGER, 1, 0, 0);
	finish(rig, MS, DISPATCHER, (struct op){ 0xa0, 1, 1 }, 0);
	reply(rig, MESSENGER, 9, 0, 0);
	finish(rig, MS, MESSENGER, (struct op){ 0xa0, 2, 1 }, 0);
	reply(rig, MESSENGER, 3, 0, 0);
	finish(rig, MS, MESSENGER, (struct op){ 0xa0, 3, 2 }, 0);
	finish(rig, MS, DISPATCHER, (struct op){ 0xa0, 4, 1 }, -110);
	for (size_t i = 0; i < 3; i++)
		assert_state(CELL(i, RESULT), UNKNOWN);
	assert_number(CELL(3, RESULT), -110);
}

static void test_a_resend_is_the_same_op_even_under_a_new_tid(void **state)
{
	RIG;

	start(rig, 1 * MS, APPLICATION, (struct op){ 0xa0, 1, 0 });
	start(rig, 2 * MS, DISPATCHER, (struct op){ 0xa0, 1, 1 });
	reply(rig, MESSENGER, 1, 1, -11);
	start(rig, 3 * MS, MESSENGER, (struct op){ 0xa0, 7, 2 });
	reply(rig, MESSENGER, 7, 2, 0);
	finish(rig, 9 * MS, MESSENGER, (struct op){ 0xa0, 7, 3 }, 0);
	assert_int_equal(rig->row_count, 1);
	assert_number(CELL(0, LATENCY), 8000);
	assert_number(CELL(0, ATTEMPTS), 3);
	assert_number(CELL(0, TID), 7);
	assert_number(CELL(0, RESULT), 0);
}

static void test_a_reused_address_is_another_op(void **state)
{
	RIG;

	/* The end of tid 1 is lost, and then the end of 2 and the start of 3. */
	start(rig, 1 * MS, APPLICATION, (struct op){ 0xa0, 1, 0 });
	reply(rig, APPLICATION, 1, 0, 0);
	start(rig, 50 * MS, APPLICATION, (struct op){ 0xa0, 2, 0 });
	finish(rig, 90 * MS, MESSENGER, (struct op){ 0xa0, 3, 1 }, 0);
	assert_int_equal(rig->row_count, 3);
	for (size_t i = 0; i < 3; i++) {
		assert_number(CELL(i, TID), i + 1);
		assert_state(CELL(i, LATENCY), UNKNOWN);
		assert_bytes(CELL(i, STATE), KNOWN, i < 2 ? "unknown_end" : "done");
	}
	assert_state(CELL(2, TIME), UNKNOWN);
	assert_number(CELL(2, SEEN_AT), RIG_EPOCH_US + 90000);
}

static void test_an_op_from_before_the_recording_has_no_start(void **state)
{
	RIG;
	struct draft draft = rig_draft(rig, "client.map", MS, DISPATCHER);

	SET("objecter", OBJECTER);
	SET("last_tid", 5);
	rig_feed(rig, &draft);
	start(rig, 2 * MS, DISPATCHER, (struct op){ 0xa0, 5, 0 });
	start(rig, 2 * MS, MESSENGER, (struct op){ 0xb0, 4, 1 });
	start(rig, 2 * MS, DISPATCHER, (struct op){ 0xc0, 6, 0 });
	finish(rig, 3 * MS, MESSENGER, (struct op){ 0xa0, 5, 1 }, 0);
	finish(rig, 3 * MS, MESSENGER, (struct op){ 0xb0, 4, 2 }, 0);
	finish(rig, 3 * MS, MESSENGER, (struct op){ 0xc0, 6, 1 }, 0);
	assert_state(CELL(0, LATENCY), UNKNOWN);
	assert_state(CELL(1, LATENCY), UNKNOWN);
	assert_number(CELL(2, LATENCY), 1000);
}

static void test_a_stuck_op_is_written_ever_more_rarely_and_then_replaced(void **state)
{
	RIG;

	start(rig, 0, APPLICATION, (struct op){ 0xa0, 1, 0 });
	for (uint64_t now = 0; now <= 5000 * MS; now += 250 * MS)
		assert_true(assembler_tick(rig->assembler, now, &err));
	assembler_set_clock(rig->assembler, 0, 0, 0);
	finish(rig, 5500 * MS, MESSENGER, (struct op){ 0xa0, 1, 1 }, 0);
	assert_int_equal(rig->row_count, 4);
	for (size_t i = 0; i < 4; i++) {
		assert_bytes(CELL(i, STATE), KNOWN, i < 3 ? "in_flight" : "done");
		assert_number(CELL(i, LATENCY), i < 3 ? 1000000 << i : 5500000);
		assert_number(CELL(i, SERIAL), CELL(0, SERIAL).i);
		assert_number(CELL(i, TIME), RIG_EPOCH_US);
		assert_number(CELL(i, ATTEMPTS), 1);
	}
}

static void test_an_op_that_is_held_back_has_made_no_attempt(void **state)
{
	RIG;
	struct draft draft =
		draft_op(rig, "client.start", 0, APPLICATION, (struct op){ 0xa0, 1, 0 });

	SET("paused", 1);
	rig_feed(rig, &draft);
	draft = draft_op(rig, "client.start", 0, APPLICATION, (struct op){ 0xb0, 2, 0 });
	SET("osd", -1);
	rig_feed(rig, &draft);
	assert_true(assembler_finish(rig->assembler, MS, &err));
	assert_number(CELL(0, ATTEMPTS), 0);
	assert_number(CELL(1, ATTEMPTS), 0);
	assert_state(CELL(1, OSD), UNKNOWN);
	assert_bytes(CELL(1, STATE), KNOWN, "in_flight");
}

static void test_after_a_loss_no_op_passes_for_stuck(void **state)
{
	RIG;

	start(rig, 100 * MS, APPLICATION, (struct op){ 0xa0, 1, 0 });
	start(rig, 600 * MS, APPLICATION, (struct op){ 0xb0, 2, 0 });
	assembler_note_loss(rig->assembler, 0, 250 * MS, 500 * MS);
	assembler_note_loss(rig->assembler, RIG_PID + 1, 0, 900 * MS);
	assert_true(assembler_tick(rig->assembler, 2000 * MS, &err));
	assert_bytes(CELL(0, STATE), KNOWN, "unknown_end");
	assert_number(CELL(0, LATENCY), 150000);
	assert_bytes(CELL(1, STATE), KNOWN, "in_flight");
	finish(rig, 2100 * MS, MESSENGER, (struct op){ 0xa0, 1, 1 }, 0);
	assert_number(CELL(2, LATENCY), 2000000);
	assert_number(CELL(2, SERIAL), CELL(0, SERIAL).i);
}

static void test_the_ops_of_a_process_end_with_it(void **state)
{
	RIG;

	start(rig, MS, APPLICATION, (struct op){ 0xa0, 1, 0 });
	reply(rig, MESSENGER, 1, 0, -5);
	assert_true(assembler_end_process(rig->assembler, RIG_PID + 1, 2 * MS, &err));
	assert_int_equal(rig->row_count, 0);
	assert_true(assembler_end_process(rig->assembler, RIG_PID, 4 * MS, &err));
	assert_bytes(CELL(0, STATE), KNOWN, "unknown_end");
	assert_number(CELL(0, LATENCY), 3000);
	/* The next process with that pid inherits nothing. */
	finish(rig, 9 * MS, MESSENGER, (struct op){ 0xa0, 1, 1 }, 0);
	assert_state(CELL(1, LATENCY), UNKNOWN);
	assert_state(CELL(1, RESULT), UNKNOWN);
}

static void test_a_full_table_writes_its_oldest_op_whose_end_replaces_that_row(void **state)
{
	SCOPED(rig) rig = rig_create("client.start", 1);

	(void)state;
	start(rig, 1 * MS, APPLICATION, (struct op){ 0xa0, 1, 0 });
	start(rig, 2 * MS, APPLICATION, (struct op){ 0xb0, 2, 0 });
	finish(rig, 3 * MS, MESSENGER, (struct op){ 0xa0, 1, 1 }, 0);
	assert_int_equal(rig->row_count, 2);
	assert_bytes(CELL(0, STATE), KNOWN, "in_flight");
	assert_bytes(CELL(1, STATE), KNOWN, "done");
	assert_number(CELL(1, SERIAL), CELL(0, SERIAL).i);
	assert_number(CELL(1, TIME), RIG_EPOCH_US + 1000);
	assert_number(CELL(1, LATENCY), 2000);
}

static void test_an_evicted_op_is_still_the_same_under_a_new_tid(void **state)
{
	SCOPED(rig) rig = rig_create("client.start", 1);

	(void)state;
	start(rig, 1 * MS, APPLICATION, (struct op){ 0xa0, 1, 0 });
	start(rig, 2 * MS, APPLICATION, (struct op){ 0xb0, 2, 0 });
	reply(rig, MESSENGER, 1, 0, -11);
	start(rig, 3 * MS, MESSENGER, (struct op){ 0xa0, 7, 1 });
	finish(rig, 9 * MS, MESSENGER, (struct op){ 0xa0, 7, 2 }, 0);
	assert_int_equal(rig->row_count, 3);
	assert_number(CELL(2, LATENCY), 8000);
	assert_number(CELL(2, SERIAL), CELL(0, SERIAL).i);
}

/* Op N starts at N ms. */
static void start_backlog(struct rig *rig, int64_t count)
{
	for (int64_t tid = 1; tid <= count; tid++)
		start(rig, tid * MS, APPLICATION, (struct op){ 16 * tid, tid, 0 });
	rig_forget_rows(rig);
}

/* The table has room for about 1,000 ops, or the starts of 11,000. */
static void test_in_a_backlog_the_slowest_keep_their_latency_and_the_rest_are_counted(void **state)
{
	for (int64_t count = 10000; count <= 20000; count += 10000) {
		RIG;
		size_t untimed = 0;

		start_backlog(rig, count);
		for (int64_t tid = 1; tid <= count; tid++) {
			finish(rig, 30000 * MS, MESSENGER, (struct op){ 16 * tid, tid, 1 }, 0);
			if (tid <= 10000 || value_present(&CELL(0, LATENCY)))
				assert_number(CELL(0, LATENCY), (30000 - tid) * 1000);
			else
				untimed++;
			rig_forget_rows(rig);
		}
		assert_true(assembler_finish(rig->assembler, 31000 * MS, &err));
		assert_int_equal(rig->overflows[OVERFLOW_LATENCY], untimed);
		assert_int_equal(untimed > 0, count > 10000);
		assert_int_equal(rig->overflows[OVERFLOW_AGE], 0);
	}
}

static void test_in_a_backlog_that_never_ends_the_oldest_have_their_true_age(void **state)
{
	for (int exits = 0; exits < 2; exits++) {
		RIG;

		start_backlog(rig, 5000);
		if (exits)
			assert_true(
				assembler_end_process(rig->assembler, RIG_PID, 30000 * MS, &err));
		assert_true(assembler_finish(rig->assembler, 30000 * MS, &err));
		for (int64_t tid = 1; tid <= 100; tid++)
			assert_number(CELL(tid - 1, LATENCY), (30000 - tid) * 1000);
		assert_int_equal(rig->overflows[OVERFLOW_AGE], 5000 - rig->row_count);
	}
}

static void test_ops_have_only_the_members_that_apply(void **state)
{
	RIG;
	struct draft draft =
		draft_op(rig, "client.finish", 0, MESSENGER, (struct op){ 0xa0, 1, 1 });
	const struct value *ops;

	SET("ops.0.code", 0x2201);
	SET("ops.0.offset", 512);
	SET("ops.0.length", 4096);
	SET("ops.1.code", 0x1401);
	SET("ops.1.length", 999);
	SET("ops.1.call.0.class_length", 3);
	SET("ops.1.call.0.method_length", 8);
	*rig_field(rig, &draft, "ops.1.call.0.input.0.bytes") = value_string("rbdget_si");
	rig_feed(rig, &draft);
	ops = CELL(0, OPS).items;
	assert_number(CELL(0, SIZE), 4096);
	assert_bytes(ops[OP_NAME], KNOWN, "write");
	assert_number(ops[OP_OFFSET], 512);
	assert_state(ops[OP_CLASS], ABSENT);
	assert_state(ops[OP_MEMBER_COUNT + OP_LENGTH], ABSENT);
	assert_bytes(ops[OP_MEMBER_COUNT + OP_CLASS], KNOWN, "rbd");
	assert_bytes(ops[OP_MEMBER_COUNT + OP_METHOD], CUT, "get_si");
	/* An op of a later Ceph may have an extent. */
	SET("ops.2.code", 0x22ff);
	rig_feed(rig, &draft);
	assert_bytes(CELL(1, OPS).items[2 * OP_MEMBER_COUNT], KNOWN, "0x22ff");
	assert_state(CELL(1, SIZE), UNKNOWN);
}

static void test_a_proxied_op_has_its_clients_request_id(void **state)
{
	RIG;
	struct draft draft =
		draft_op(rig, "client.finish", 0, MESSENGER, (struct op){ 0xa0, 1, 1 });

	SET("entity", 4);
	SET("proxied_entity", 2);
	SET("proxied_client", 0);
	SET("proxied_incarnation", 6);
	SET("proxied_tid", 77);
	rig_feed(rig, &draft);
	assert_bytes(CELL(0, ENTITY), KNOWN, "mds");
	assert_number(CELL(0, CLIENT), 0);
	assert_number(CELL(0, INCARNATION), 6);
	assert_number(CELL(0, TID), 77);
}

static void test_a_profile_may_lack_a_probe_but_no_field(void **state)
{
	RIG;
	struct probe *probe = (struct probe *)profile_find_probe(rig->profile, "client.finish");

	((struct field *)field_list_find(&probe->fields, "object"))->kind = FIELD_SCALAR;
	assert_null(assembler_bind(rig->assembler, rig->profile, probe, &err));
	assert_string_equal(err.message, "probe client.finish: field object is not text");
	probe->name = "client.other";
	assert_true(assembler_check_profile(rig->profile, &err));
	probe->name = "osd.done";
	assert_false(assembler_check_profile(rig->profile, &err));
	assert_text_has(err.message, "has the source 'client', not 'osd'");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_three_hits_make_one_row),
		cmocka_unit_test(test_what_cannot_be_read_at_the_end_comes_from_the_start),
		cmocka_unit_test(test_a_hit_without_its_client_leaves_no_stuck_op),
		cmocka_unit_test(test_a_result_needs_the_right_reply_on_the_same_thread),
		cmocka_unit_test(test_a_resend_is_the_same_op_even_under_a_new_tid),
		cmocka_unit_test(test_a_reused_address_is_another_op),
		cmocka_unit_test(test_an_op_from_before_the_recording_has_no_start),
		cmocka_unit_test(test_a_stuck_op_is_written_ever_more_rarely_and_then_replaced),
		cmocka_unit_test(test_an_op_that_is_held_back_has_made_no_attempt),
		cmocka_unit_test(test_after_a_loss_no_op_passes_for_stuck),
		cmocka_unit_test(test_the_ops_of_a_process_end_with_it),
		cmocka_unit_test(
			test_a_full_table_writes_its_oldest_op_whose_end_replaces_that_row),
		cmocka_unit_test(test_an_evicted_op_is_still_the_same_under_a_new_tid),
		cmocka_unit_test(
			test_in_a_backlog_the_slowest_keep_their_latency_and_the_rest_are_counted),
		cmocka_unit_test(test_in_a_backlog_that_never_ends_the_oldest_have_their_true_age),
		cmocka_unit_test(test_ops_have_only_the_members_that_apply),
		cmocka_unit_test(test_a_proxied_op_has_its_clients_request_id),
		cmocka_unit_test(test_a_profile_may_lack_a_probe_but_no_field),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
