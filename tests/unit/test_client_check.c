/* The self-check of clients' rows, and ops whose hits come from several files or come twice. */
#include "tests/unit/assert_text.h"
#include "tests/unit/assert_value.h"
#include "tests/unit/rig.h"

#define APPLICATION 1
#define MESSENGER 2
#define DISPATCHER 3
#define TIMER 4
#define OBJECTER 0x5000
#define CELL(row, column) (client->rig->rows[row]->values[COLUMN_##column])
#define SET(path, number) (*rig_field(client->rig, &draft, path) = value_int(number))
/* An address that no other op has, and one that all share. */
#define OWN(tid) (0x100000 + 0x800 * (tid))
#define SHARED 0xa0

struct client {
	struct rig *rig;
	uint64_t now_ns, step_ns;
	bool is_paused;
};

static struct error err;

static int setup(void **state)
{
	struct client *client = *state = NEW(struct client);

	*client = (struct client){ rig_create("client.start", 1 << 20), 10 * MS, MS / 100, false };
	assembler_note_loss(client->rig->assembler, 0, 0, client->now_ns);
	return 0;
}

static int teardown(void **state)
{
	rig_destroy(((struct client *)*state)->rig);
	free(*state);
	return 0;
}

static struct draft draft_of(struct client *client, const char *probe, uint32_t thread)
{
	struct draft draft;

	arena_reset(&client->rig->space);
	draft = rig_draft(client->rig, probe, client->now_ns += client->step_ns, thread);
	SET("objecter", OBJECTER);
	return draft;
}

static struct draft draft_op(struct client *client, const char *probe, uint32_t thread,
			     int64_t address, int64_t tid, int64_t attempts)
{
	struct draft draft = draft_of(client, probe, thread);

	SET("op", address);
	SET("tid", tid);
	SET("attempts", attempts);
	SET("client", 4119);
	SET("osd", 2);
	SET("paused", client->is_paused);
	return draft;
}

static void assign(struct client *client, uint32_t thread, int64_t address, int64_t tid,
		   int64_t attempts)
{
	struct draft draft = draft_op(client, "client.start", thread, address, tid, attempts);

	rig_feed(client->rig, &draft);
}

static void start(struct client *client, int64_t address, int64_t tid)
{
	assign(client, APPLICATION, address, tid, 0);
}

static void reply(struct client *client, int64_t tid)
{
	struct draft draft = draft_of(client, "client.reply", MESSENGER);

	SET("tid", tid);
	SET("attempt", 0);
	SET("result", -2);
	rig_feed(client->rig, &draft);
}

static void finish(struct client *client, uint32_t thread, int64_t address, int64_t tid)
{
	struct draft draft = draft_op(client, "client.finish", thread, address, tid, 1);

	rig_feed(client->rig, &draft);
}

static void answer(struct client *client, int64_t address, int64_t tid)
{
	reply(client, tid);
	finish(client, MESSENGER, address, tid);
}

static void map(struct client *client, int64_t last_tid)
{
	struct draft draft = draft_of(client, "client.map", DISPATCHER);

	SET("last_tid", last_tid);
	rig_feed(client->rig, &draft);
}

static size_t failures_at_end(struct client *client)
{
	assert_true(assembler_finish(client->rig->assembler, client->now_ns + 5000 * MS, &err));
	assert_int_equal(assembler_has_failed_check(client->rig->assembler),
			 client->rig->failed_checks > 0);
	return client->rig->failed_checks;
}

static void test_ops_without_starts_among_some_that_have_them(void **state)
{
	struct client *client = *state;

	for (int64_t tid = 1; tid <= 1000; tid++) {
		start(client, OWN(tid), tid);
		answer(client, OWN(tid), tid);
	}
	for (int64_t tid = 1001; tid <= 1020; tid++)
		answer(client, OWN(tid), tid);
	assert_true(assembler_has_pending_check(client->rig->assembler));
	assert_int_equal(rig_conclude(client->rig), 1);
	assert_text_has(client->rig->last_failure, "17 of 32 client ops of rigged had no start");
	assert_true(assembler_repeat_failed_checks(client->rig->assembler, &err));
	assert_int_equal(failures_at_end(client), 2);
}

static void test_a_reused_address_proves_that_starts_are_missed(void **state)
{
	struct client *client = *state;

	for (int64_t tid = 500; tid < 520; tid++) {
		answer(client, SHARED + 8 * (tid % 4), tid);
		assembler_mark_client_ends_unknown(client->rig->assembler, RIG_PID, client->now_ns);
	}
	assert_int_equal(rig_conclude(client->rig), 1);
}

static void test_one_op_is_enough_once_its_process_has_ended(void **state)
{
	struct client *client = *state;

	map(client, 0);
	answer(client, SHARED, 1);
	assert_int_equal(rig_conclude(client->rig), 0);
	assert_true(assembler_end_process(client->rig->assembler, RIG_PID, client->now_ns, &err));
	assert_text_has(client->rig->last_failure, "1 of 1 client op of rigged had no start");
	assert_true(assembler_repeat_failed_checks(client->rig->assembler, &err));
	assert_int_equal(failures_at_end(client), 1);
}

static void test_a_backlog_from_before_the_recording_is_no_failure(void **state)
{
	struct client *client = *state;

	map(client, 100000);
	for (int64_t tid = 100000; tid > 0; tid--) {
		answer(client, OWN(tid), tid);
		if (tid % 1000 == 0) {
			start(client, OWN(tid), 200001 - tid);
			rig_forget_rows(client->rig);
		}
	}
	assert_int_equal(failures_at_end(client), 0);
}

static void test_old_ops_that_an_unseen_map_releases_prove_nothing(void **state)
{
	struct client *client = *state;

	for (int64_t tid = 1; tid <= 5; tid++)
		assign(client, DISPATCHER, OWN(tid), tid, 0);
	for (int64_t tid = 1; tid <= 100; tid++)
		answer(client, OWN(tid), tid);
	assert_int_equal(failures_at_end(client), 0);
}

static void test_starts_that_had_to_make_room_were_not_missed(void **state)
{
	struct client *client = *state;

	map(client, 0);
	for (int64_t tid = 1; tid <= 20000; tid++) {
		start(client, OWN(tid), tid);
		rig_forget_rows(client->rig);
	}
	for (int64_t tid = 1; tid <= 20000; tid++) {
		answer(client, OWN(tid), tid);
		rig_forget_rows(client->rig);
	}
	assert_true(assembler_overflows(client->rig->assembler, OVERFLOW_LATENCY) > 1000);
	assert_int_equal(failures_at_end(client), 0);
}

static void test_lost_hits_are_no_failure(void **state)
{
	struct client *client = *state;

	map(client, 0);
	for (int64_t tid = 1; tid <= 50; tid++)
		start(client, OWN(tid), tid);
	/* Their ends are lost, and the starts of the next fifty. */
	assembler_note_loss(client->rig->assembler, 0, client->now_ns, client->now_ns + 1);
	for (int64_t tid = 51; tid <= 100; tid++)
		answer(client, OWN(tid), tid);
	for (int64_t tid = 1; tid <= 50; tid++)
		start(client, OWN(tid), 100 + tid);
	assert_int_equal(failures_at_end(client), 0);
}

static void test_a_gap_that_is_found_in_time_explains_missed_starts(void **state)
{
	struct client *client = *state;
	struct profile half = *client->rig->profile;

	half.probes = (struct probe *)profile_find_probe(&half, "client.start");
	half.probe_count = 1;
	for (int64_t tid = 1; tid <= 50; tid++)
		answer(client, SHARED, tid);
	assert_true(assembler_has_pending_check(client->rig->assembler));
	assembler_note_gap(client->rig->assembler, RIG_PID, &half, 0, client->now_ns);
	for (int64_t tid = 51; tid <= 100; tid++)
		answer(client, OWN(tid), tid);
	assert_int_equal(failures_at_end(client), 0);
}

static void test_starts_are_not_missed_while_a_file_is_being_probed(void **state)
{
	struct client *client = *state;

	map(client, 0);
	assembler_note_attaching(client->rig->assembler, client->now_ns + 50 * client->step_ns);
	for (int64_t tid = 1; tid <= 100; tid++)
		answer(client, tid <= 25 ? SHARED : OWN(tid), tid);
	assert_int_equal(failures_at_end(client), 0);
}

static void test_ends_are_missed_where_addresses_come_round(void **state)
{
	struct client *client = *state;

	for (int64_t tid = 1; tid <= 20; tid++)
		start(client, SHARED, tid);
	assert_int_equal(rig_conclude(client->rig), 1);
	assert_text_has(client->rig->last_failure, "had no end");
	start(client, OWN(21), 21);
	assert_true(assembler_tick(client->rig->assembler, client->now_ns + 2000 * MS, &err));
	assert_int_equal(client->rig->row_count, 21);
	for (size_t i = 0; i < 21; i++) {
		assert_bytes(CELL(i, STATE), KNOWN, "unknown_end");
		assert_state(CELL(i, LATENCY), UNKNOWN);
	}
}

static void test_ends_are_missed_where_replies_finish_nothing(void **state)
{
	struct client *client = *state;

	for (int64_t tid = 1; tid <= 5; tid++)
		start(client, OWN(tid), tid);
	for (int64_t tid = 1; tid <= 5; tid++)
		reply(client, tid);
	assert_int_equal(failures_at_end(client), 1);
	assert_bytes(CELL(4, STATE), KNOWN, "unknown_end");
}

static void test_the_last_reply_counts_when_its_process_exits(void **state)
{
	struct client *client = *state;

	start(client, SHARED, 1);
	reply(client, 1);
	assert_true(assembler_end_process(client->rig->assembler, RIG_PID, client->now_ns, &err));
	assert_text_has(client->rig->last_failure, "1 of 1 client op had no end");
}

static void start_hundred(struct client *client)
{
	for (int64_t tid = 1; tid <= 100; tid++)
		start(client, OWN(tid), tid);
}

static void reply_to_hundred(struct client *client)
{
	for (int64_t tid = 1; tid <= 100; tid++)
		reply(client, tid);
}

static void test_stuck_ops_are_no_failure(void **state)
{
	struct client *client = *state;

	start_hundred(client);
	assert_int_equal(failures_at_end(client), 0);
	assert_bytes(CELL(0, STATE), KNOWN, "in_flight");
}

static void test_replies_to_ops_that_timed_out_are_no_failure(void **state)
{
	struct client *client = *state;

	start_hundred(client);
	for (int64_t tid = 1; tid <= 100; tid++)
		finish(client, TIMER, OWN(tid), tid);
	reply_to_hundred(client);
	assert_int_equal(failures_at_end(client), 0);
}

static void test_replies_to_ops_that_were_sent_elsewhere_are_no_failure(void **state)
{
	struct client *client = *state;

	start_hundred(client);
	map(client, 100);
	for (int64_t tid = 1; tid <= 100; tid++)
		assign(client, DISPATCHER, OWN(tid), tid, 1);
	reply_to_hundred(client);
	assert_int_equal(failures_at_end(client), 0);
}

/* When an OSD lifts a backoff, Ceph sends the ops again without a hit, and discards old replies. */
static void test_replies_to_earlier_attempts_are_no_failure(void **state)
{
	struct client *client = *state;

	for (int64_t first = 1; first <= 101; first += 100) {
		for (int64_t tid = first; tid < first + 100; tid++)
			start(client, OWN(tid), tid);
		for (int64_t tid = first; tid < first + 100; tid++)
			reply(client, tid);
		assert_true(first == 1 || !rig_conclude(client->rig));
		for (int64_t tid = first; tid < first + 100; tid++)
			answer(client, OWN(tid), tid);
		assert_int_equal(rig_conclude(client->rig), 0);
	}
	assert_int_equal(failures_at_end(client), 0);
}

static void test_a_shutdown_with_open_ops_is_no_failure(void **state)
{
	struct client *client = *state;

	start_hundred(client);
	reply_to_hundred(client);
	for (int64_t tid = 1; tid <= 100; tid++)
		assign(client, APPLICATION, OWN(tid), tid, 1);
	reply_to_hundred(client);
	assert_true(assembler_end_process(client->rig->assembler, RIG_PID, client->now_ns, &err));
	assert_int_equal(failures_at_end(client), 0);
}

static void test_a_thread_that_has_cancelled_an_op_can_still_shut_down(void **state)
{
	struct client *client = *state;

	start_hundred(client);
	finish(client, APPLICATION, OWN(1), 1);
	assign(client, APPLICATION, OWN(2), 2, 1);
	assert_int_equal(failures_at_end(client), 0);
	assert_bytes(CELL(99, STATE), KNOWN, "unknown_end");
}

static void test_calls_that_hit_twice_make_one_row(void **state)
{
	struct client *client = *state;

	client->step_ns = MS;
	start(client, OWN(1), 1);
	for (int64_t tid = 2; tid <= 40; tid++) {
		start(client, SHARED, tid);
		start(client, SHARED, tid);
		reply(client, tid);
		answer(client, SHARED, tid);
		finish(client, MESSENGER, SHARED, tid);
	}
	assert_int_equal(failures_at_end(client), 0);
	assert_int_equal(client->rig->row_count, 40);
	for (size_t i = 0; i < 39; i++) {
		assert_number(CELL(i, LATENCY), 4000);
		assert_number(CELL(i, RESULT), -2);
	}
	assert_bytes(CELL(39, STATE), KNOWN, "in_flight");
	assert_number(CELL(39, ATTEMPTS), 1);
}

static void test_only_time_tells_a_paused_ops_second_hit_from_a_shutdown(void **state)
{
	struct client *client = *state;

	client->is_paused = true;
	start(client, SHARED, 1);
	start(client, SHARED, 1);
	assert_true(assembler_tick(client->rig->assembler, client->now_ns += 2000 * MS, &err));
	start(client, SHARED, 1);
	assert_int_equal(failures_at_end(client), 0);
	assert_bytes(CELL(0, STATE), KNOWN, "in_flight");
	assert_bytes(CELL(1, STATE), KNOWN, "unknown_end");
}

static void test_an_op_starts_in_one_file_and_ends_in_another(void **state)
{
	struct client *client = *state;
	SCOPED(rig) other = rig_create("client.start", 1 << 20);
	struct probe *probe = (struct probe *)profile_find_probe(other->profile, "client.start");
	struct field *fields = (struct field *)probe->fields.items;
	struct profile half = *other->profile;
	const struct binding *binding;
	struct draft draft;

	for (size_t i = 0, j = probe->fields.count - 1; i < j; i++, j--) {
		struct field swapped = fields[i];

		fields[i] = fields[j];
		fields[j] = swapped;
	}
	half.probes = probe;
	half.probe_count = 1;
	assert_true(assembler_check_profile(&half, &err));
	binding = assembler_bind(client->rig->assembler, &half, probe, &err);
	draft = draft_op(&(struct client){ other, client->now_ns, MS, false }, "client.start",
			 APPLICATION, SHARED, 7, 0);
	assert_true(assembler_feed(client->rig->assembler, binding, &draft.hit, &err));
	client->step_ns = 2 * MS;
	answer(client, SHARED, 7);
	assert_int_equal(failures_at_end(client), 0);
	assert_int_equal(client->rig->row_count, 1);
	assert_number(CELL(0, LATENCY), 3000);
	assert_number(CELL(0, RESULT), -2);
}

#define client_test(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		client_test(test_ops_without_starts_among_some_that_have_them),
		client_test(test_a_reused_address_proves_that_starts_are_missed),
		client_test(test_one_op_is_enough_once_its_process_has_ended),
		client_test(test_a_backlog_from_before_the_recording_is_no_failure),
		client_test(test_old_ops_that_an_unseen_map_releases_prove_nothing),
		client_test(test_starts_that_had_to_make_room_were_not_missed),
		client_test(test_lost_hits_are_no_failure),
		client_test(test_a_gap_that_is_found_in_time_explains_missed_starts),
		client_test(test_starts_are_not_missed_while_a_file_is_being_probed),
		client_test(test_ends_are_missed_where_addresses_come_round),
		client_test(test_ends_are_missed_where_replies_finish_nothing),
		client_test(test_the_last_reply_counts_when_its_process_exits),
		client_test(test_stuck_ops_are_no_failure),
		client_test(test_replies_to_ops_that_timed_out_are_no_failure),
		client_test(test_replies_to_ops_that_were_sent_elsewhere_are_no_failure),
		client_test(test_replies_to_earlier_attempts_are_no_failure),
		client_test(test_a_shutdown_with_open_ops_is_no_failure),
		client_test(test_a_thread_that_has_cancelled_an_op_can_still_shut_down),
		client_test(test_calls_that_hit_twice_make_one_row),
		client_test(test_only_time_tells_a_paused_ops_second_hit_from_a_shutdown),
		client_test(test_an_op_starts_in_one_file_and_ends_in_another),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
