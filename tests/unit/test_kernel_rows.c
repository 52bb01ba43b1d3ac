/* The kernel client's hits, in orders and with gaps that a live test cannot arrange. */
#include <errno.h>

#include "schema/base/memory.h"
#include "tests/unit/assert_value.h"
#include "tests/unit/rig.h"

#define CELL(row, column) (rig->rows[row]->values[COLUMN_##column])
#define CALLER 512
#define WORKER 33
#define MKDIR 0x1220
#define RENAME 0x1204
#define GOT_UNSAFE 8
#define GOT_SAFE 16

struct osd_request {
	struct kernel_osd_hit hit;
	struct kernel_osd_op op;
	char object[8];
};

struct mds_request {
	struct kernel_mds_hit hit;
	char paths[16];
};

static const struct kernel_request started = {
	.owner = 0x1000, .start_ns = 10 * MS, .tid = 7, .client = 4324, .comm = "caller"
};
static const struct kernel_mds_message to_rank_0 = { .owner = 0x1000, .tid = 7 };
static const struct kernel_mds_message safe_reply = { .owner = 0x1000, .tid = 7, .is_safe = 1 };
static struct error err;

static void feed_bytes(struct rig *rig, enum kernel_probe probe, uint64_t time_ms, uint32_t pid,
		       const void *record, size_t bytes)
{
	/* Of the exact size, so that the sanitizer sees a read beyond it. */
	SCOPED_FREE void *copy = memcpy(memory_alloc(bytes ?: 1, 1), record, bytes);
	struct hit hit = { .time_ns = time_ms * MS,
			   .thread = pid,
			   .pid = value_uint(pid),
			   .record = copy,
			   .record_bytes = bytes };

	assert_true(assembler_feed_kernel(rig->assembler, probe, &hit, &err));
}

#define feed(probe, time_ms, pid, record) \
	feed_bytes(rig, KERNEL_##probe, time_ms, pid, &(record), sizeof(record))

static struct rig *create_rig(void)
{
	return rig_create("client.start", 1 << 20);
}

static struct osd_request block_read(void)
{
	return (struct osd_request){
		.hit = { .request = started,
			 .pool = 1,
			 .pg_pool = 1,
			 .pg_count = 8,
			 .acting_count = 3,
			 .acting = { 0, 2, 1 },
			 .op_count = 1,
			 .all_op_count = 1,
			 .object = { 5, BLOCK_READ },
			 .name_space = { 0, BLOCK_READ } },
		.op = { .code = 0x1201, .offset = 8192, .length = 4096 },
		.object = "block",
	};
}

static struct osd_request answered(struct osd_request request)
{
	request.hit.request.attempts = 1;
	request.hit.request.result = 4096;
	request.op.output_bytes = 4096;
	request.hit.reply_tid = request.hit.request.tid;
	return request;
}

static struct mds_request mkdir_request(uint64_t flags)
{
	return (struct mds_request){
		.hit = { .request = started,
			 .op = MKDIR,
			 .mds = flags ? 0 : -1,
			 .flags = flags,
			 .path = { 7, PATH_WHOLE } },
		.paths = "\3new\2up",
	};
}

static void send_mkdir(struct rig *rig)
{
	struct mds_request request = mkdir_request(0);

	feed(MDS_TRY, 10, CALLER, request);
	feed(MDS_SEND, 10, CALLER, to_rank_0);
}

static void a_request_keeps_its_submitter_through_a_redirect(void **state)
{
	SCOPED(rig) rig = create_rig();
	struct osd_request request = block_read();

	(void)state;
	feed(OSD_LINK, 11, CALLER, request);
	request.hit.request.tid = 9;
	request.hit.request.attempts = 1;
	feed(OSD_LINK, 12, WORKER, request);
	request = answered(request);
	request.hit.request.attempts = 2;
	feed(OSD_FINISH, 15, WORKER, request);
	assert_int_equal(rig->row_count, 1);
	assert_number(CELL(0, PID), CALLER);
	assert_number(CELL(0, TID), 9);
	assert_number(CELL(0, ATTEMPTS), 2);
	assert_number(CELL(0, TIME), RIG_EPOCH_US + 10000);
	assert_number(CELL(0, LATENCY), 5000);
	assert_number(CELL(0, RESULT), 0);
	assert_bytes(CELL(0, OBJECT), KNOWN, "block");
}

static void a_request_whose_first_hit_may_be_missing_has_no_process(void **state)
{
	struct osd_request request = block_read(), end = answered(request);

	(void)state;
	for (int with_link = 0; with_link < 2; with_link++) {
		SCOPED(rig) rig = create_rig();

		assembler_note_loss(rig->assembler, 0, 9 * MS, 11 * MS);
		if (with_link)
			feed(OSD_LINK, 12, WORKER, request);
		feed(OSD_FINISH, 15, WORKER, end);
		assert_state(CELL(0, PID), UNKNOWN);
		assert_state(CELL(0, COMM), UNKNOWN);
		assert_number(CELL(0, LATENCY), 5000);
	}
}

static void a_lost_end_does_not_join_two_requests_at_one_address(void **state)
{
	SCOPED(rig) rig = create_rig();
	struct osd_request request = block_read();

	(void)state;
	feed(OSD_LINK, 11, CALLER, request);
	request.hit.request.start_ns = 500 * MS;
	request = answered(request);
	feed(OSD_FINISH, 502, WORKER, request);
	assert_bytes(CELL(0, STATE), KNOWN, "unknown_end");
	assert_number(CELL(1, LATENCY), 2000);
	assert_state(CELL(1, PID), UNKNOWN);
}

static void a_request_that_ends_without_a_reply_is_no_success(void **state)
{
	SCOPED(rig) rig = create_rig();
	struct osd_request request = block_read();

	(void)state;
	request.hit.osd = -1;
	request.hit.pg_count = 0;
	feed(OSD_FINISH, 15, WORKER, request);
	assert_number(CELL(0, RESULT), -ECANCELED);
	assert_state(CELL(0, OSD), UNKNOWN);
	assert_state(CELL(0, PG), UNKNOWN);
	assert_number(CELL(0, POOL), 1);
}

static void a_change_is_one_row_that_waits_for_its_safe_reply(void **state)
{
	SCOPED(rig) rig = create_rig();
	struct mds_request end = mkdir_request(GOT_UNSAFE | GOT_SAFE);

	(void)state;
	send_mkdir(rig);
	feed(MDS_REPLY, 12, WORKER, to_rank_0);
	assert_true(assembler_tick(rig->assembler, 4000 * MS, &err));
	feed(MDS_REPLY, 5010, WORKER, safe_reply);
	feed(MDS_END, 5010, WORKER, end);
	assert_int_equal(rig->row_count, 1);
	assert_bytes(CELL(0, PATH), KNOWN, "/up/new");
	assert_bytes(CELL(0, COMM), KNOWN, "caller");
	assert_number(CELL(0, LATENCY), 2000);
	assert_number(CELL(0, UNSAFE), 2000);
	assert_number(CELL(0, SAFE), 5000000);
}

static void an_evicted_change_keeps_its_process_and_its_latency(void **state)
{
	struct mds_request end = mkdir_request(GOT_UNSAFE | GOT_SAFE);
	struct osd_request other = block_read();

	(void)state;
	for (int is_answered_first = 0; is_answered_first < 2; is_answered_first++) {
		SCOPED(rig) rig = rig_create("client.start", 1);

		send_mkdir(rig);
		if (is_answered_first)
			feed(MDS_REPLY, 12, WORKER, to_rank_0);
		feed(OSD_LINK, 12, CALLER, other);
		assert_int_equal(rig->row_count, 1);
		if (!is_answered_first)
			feed(MDS_REPLY, 12, WORKER, to_rank_0);
		feed(MDS_REPLY, 5010, WORKER, safe_reply);
		feed(MDS_END, 5010, WORKER, end);
		assert_number(CELL(2, SERIAL), CELL(0, SERIAL).i);
		assert_number(CELL(2, PID), CALLER);
		assert_number(CELL(2, LATENCY), 2000);
		assert_number(CELL(2, UNSAFE), 2000);
		assert_number(CELL(2, SAFE), 5000000);
	}
}

static void a_gap_in_one_module_leaves_the_others_requests_alone(void **state)
{
	struct osd_request request = block_read();

	(void)state;
	for (int is_own = 0; is_own < 2; is_own++) {
		SCOPED(rig) rig = create_rig();

		assembler_note_kernel_gap(rig->assembler, is_own ? TABLE_KERNEL_OP : TABLE_MDS_OP,
					  0, 11 * MS);
		assembler_note_loss(rig->assembler, RIG_PID, 0, 11 * MS);
		feed(OSD_LINK, 12, CALLER, request);
		assert_true(assembler_finish(rig->assembler, 20 * MS, &err));
		assert_int_equal(value_present(&CELL(0, PID)), !is_own);
	}
}

static void a_change_that_is_not_made_safe_becomes_stuck(void **state)
{
	SCOPED(rig) rig = create_rig();
	struct mds_request end = mkdir_request(GOT_UNSAFE);

	(void)state;
	send_mkdir(rig);
	feed(MDS_REPLY, 12, WORKER, to_rank_0);
	assert_true(assembler_tick(rig->assembler, 11000 * MS, &err));
	assert_bytes(CELL(0, STATE), KNOWN, "in_flight");
	feed(MDS_END, 12000, WORKER, end);
	assert_bytes(CELL(1, STATE), KNOWN, "dropped");
	assert_state(CELL(1, RESULT), UNKNOWN);
	assert_state(CELL(1, SAFE), UNKNOWN);
	assert_number(CELL(1, SERIAL), CELL(0, SERIAL).i);
}

static void an_unseen_unsafe_reply_leaves_the_latency_unknown(void **state)
{
	SCOPED(rig) rig = create_rig();
	struct mds_request end = mkdir_request(GOT_UNSAFE | GOT_SAFE);

	(void)state;
	end.hit.op = RENAME;
	end.hit.old_path = (struct kernel_path){ 0, PATH_PARTIAL };
	feed(MDS_REPLY, 5010, WORKER, safe_reply);
	feed(MDS_END, 5010, WORKER, end);
	assert_state(CELL(0, LATENCY), UNKNOWN);
	assert_number(CELL(0, SAFE), 5000000);
	assert_number(CELL(0, RESULT), 0);
	/* The names have been swapped by then. */
	assert_state(CELL(0, NEW_PATH), UNKNOWN);
}

static void replies_that_are_not_its_own_are_passed_over(void **state)
{
	SCOPED(rig) rig = create_rig();
	struct kernel_mds_message other_rank = to_rank_0, other_request = safe_reply;
	struct mds_request end = mkdir_request(GOT_SAFE);

	(void)state;
	other_rank.mds = 1;
	other_request.tid++;
	send_mkdir(rig);
	feed(MDS_REPLY, 12, WORKER, other_rank);
	feed(MDS_REPLY, 13, WORKER, other_request);
	feed(MDS_END, 20, WORKER, end);
	assert_state(CELL(0, UNSAFE), UNKNOWN);
	assert_state(CELL(0, RESULT), UNKNOWN);
	assert_number(CELL(0, LATENCY), 10000);
}

static void forwards_are_counted_only_if_none_was_missed(void **state)
{
	struct mds_request end = mkdir_request(GOT_SAFE);

	(void)state;
	end.hit.forwards = end.hit.request.attempts = 1;
	for (int with_loss = 0; with_loss < 2; with_loss++) {
		SCOPED(rig) rig = create_rig();

		send_mkdir(rig);
		if (with_loss)
			assembler_note_loss(rig->assembler, 0, 11 * MS, 12 * MS);
		feed(MDS_SEND, 13, WORKER, to_rank_0);
		feed(MDS_END, 20, WORKER, end);
		if (with_loss)
			assert_state(CELL(0, ATTEMPTS), UNKNOWN);
		else
			assert_number(CELL(0, ATTEMPTS), 2);
	}
}

static void a_closed_session_does_not_undo_attempts(void **state)
{
	struct mds_request retry = mkdir_request(0), end = mkdir_request(GOT_SAFE);

	(void)state;
	end.hit.request.attempts = 1;
	for (int is_seen_from_start = 0; is_seen_from_start < 2; is_seen_from_start++) {
		SCOPED(rig) rig = create_rig();

		if (is_seen_from_start)
			send_mkdir(rig);
		else
			assembler_note_loss(rig->assembler, 0, 9 * MS, 11 * MS);
		feed(MDS_TRY, 13, WORKER, retry);
		feed(MDS_SEND, 13, WORKER, to_rank_0);
		feed(MDS_END, 20, WORKER, end);
		if (is_seen_from_start)
			assert_number(CELL(0, ATTEMPTS), 2);
		else
			assert_state(CELL(0, ATTEMPTS), UNKNOWN);
	}
}

static void short_records_give_no_names(void **state)
{
	struct osd_request osd = answered(block_read());
	struct mds_request mds = mkdir_request(GOT_SAFE);
	SCOPED(rig) rig = create_rig();

	(void)state;
	for (size_t bytes = 0; bytes < offsetof(struct osd_request, object) + 5; bytes++)
		feed_bytes(rig, KERNEL_OSD_FINISH, 20, WORKER, &osd, bytes);
	for (size_t bytes = 0; bytes < offsetof(struct mds_request, paths) + 7; bytes++)
		feed_bytes(rig, KERNEL_MDS_END, 20, WORKER, &mds, bytes);
	mds.paths[0] = 100;
	feed(MDS_END, 20, WORKER, mds);
	assert_int_equal(rig->row_count, 5 + 7 + 1);
	for (size_t i = 0; i < rig->row_count; i++)
		assert_false(value_present(&CELL(i, OBJECT)) || value_present(&CELL(i, PATH)));
}

static void ends_that_are_never_seen_fail_the_check(void **state)
{
	(void)state;
	for (int has_ends = 0; has_ends < 2; has_ends++) {
		SCOPED(rig) rig = create_rig();

		for (uint64_t i = 1; i <= 20; i++) {
			struct osd_request request = block_read(), ended;

			request.hit.request.start_ns = 10 * i * MS;
			request.hit.request.tid = i;
			ended = answered(request);
			feed(OSD_LINK, 10 * i + 1, CALLER, request);
			if (has_ends)
				feed(OSD_FINISH, 10 * i + 2, WORKER, ended);
		}
		assert_int_equal(rig_conclude(rig), !has_ends);
		assert_true(assembler_finish(rig->assembler, 5000 * MS, &err));
		assert_int_equal(rig->failed_checks, !has_ends);
		assert_bytes(CELL(19, STATE), KNOWN, has_ends ? "done" : "unknown_end");
	}
}

/* The recording begins at 5 s. */
static struct rig *create_walking_rig(void)
{
	struct rig *rig = create_rig();

	assembler_note_loss(rig->assembler, 0, 0, 5000 * MS);
	assembler_note_kernel_walk(rig->assembler, TABLE_KERNEL_OP, 5000 * MS);
	assembler_note_kernel_walk(rig->assembler, TABLE_MDS_OP, 5000 * MS);
	return rig;
}

static void a_found_request_is_replaced_by_its_end(void **state)
{
	SCOPED(rig) rig = create_walking_rig();
	struct osd_request request = block_read(), end = answered(request);

	(void)state;
	feed(OSD_FOUND, 6000, WORKER, request);
	feed(OSD_FOUND, 6005, WORKER, request);
	assert_true(assembler_tick(rig->assembler, 6010 * MS, &err));
	feed(OSD_FINISH, 7010, WORKER, end);
	assert_true(assembler_finish(rig->assembler, 9000 * MS, &err));
	assert_int_equal(rig->row_count, 2);
	assert_bytes(CELL(0, STATE), KNOWN, "in_flight");
	assert_number(CELL(0, TIME), RIG_EPOCH_US + 10000);
	assert_number(CELL(0, LATENCY), 6000000);
	assert_state(CELL(0, PID), UNKNOWN);
	assert_bytes(CELL(1, STATE), KNOWN, "done");
	assert_number(CELL(1, LATENCY), 7000000);
	assert_number(CELL(1, SERIAL), CELL(0, SERIAL).u);
}

/* The probes of the ends fire before the request leaves its tree. */
static void a_request_that_is_found_after_its_end_stays_ended(void **state)
{
	SCOPED(rig) rig = create_walking_rig();
	struct osd_request old = answered(block_read()), recent = old;
	struct mds_request change = mkdir_request(GOT_SAFE);

	(void)state;
	recent.hit.request.start_ns = 5500 * MS;
	recent.hit.request.owner = 0x2000;
	feed(OSD_FINISH, 6000, WORKER, old);
	feed(OSD_FINISH, 6000, WORKER, recent);
	feed(MDS_END, 6000, WORKER, change);
	feed(OSD_FOUND, 6001, WORKER, old);
	feed(OSD_FOUND, 6001, WORKER, recent);
	feed(MDS_FOUND, 6001, WORKER, change);
	assert_true(assembler_finish(rig->assembler, 60000 * MS, &err));
	assert_int_equal(rig->row_count, 3);
}

static void a_walk_confirms_a_request_that_began_while_probes_were_attached(void **state)
{
	SCOPED(rig) rig = create_rig();
	struct osd_request request = block_read();

	(void)state;
	feed(OSD_LINK, 11, CALLER, request);
	assembler_note_loss(rig->assembler, 0, 0, 20 * MS);
	assembler_note_kernel_walk(rig->assembler, TABLE_KERNEL_OP, 20 * MS);
	feed(OSD_FOUND, 3000, WORKER, request);
	assert_true(assembler_finish(rig->assembler, 4000 * MS, &err));
	assert_int_equal(rig->row_count, 1);
	assert_bytes(CELL(0, STATE), KNOWN, "in_flight");
	assert_number(CELL(0, PID), CALLER);
}

static void a_found_change_whose_caller_has_resumed_is_not_yet_stuck(void **state)
{
	SCOPED(rig) rig = create_walking_rig();
	struct mds_request change = mkdir_request(GOT_UNSAFE);

	(void)state;
	feed(MDS_FOUND, 6000, WORKER, change);
	assert_true(assembler_tick(rig->assembler, 7000 * MS, &err));
	assert_int_equal(rig->row_count, 0);
	assert_true(assembler_tick(rig->assembler, 15000 * MS, &err));
	assert_bytes(CELL(0, STATE), KNOWN, "in_flight");
	assert_bytes(CELL(0, PATH), KNOWN, "/up/new");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ends_that_are_never_seen_fail_the_check),
		cmocka_unit_test(a_request_keeps_its_submitter_through_a_redirect),
		cmocka_unit_test(a_request_whose_first_hit_may_be_missing_has_no_process),
		cmocka_unit_test(a_lost_end_does_not_join_two_requests_at_one_address),
		cmocka_unit_test(a_request_that_ends_without_a_reply_is_no_success),
		cmocka_unit_test(a_change_is_one_row_that_waits_for_its_safe_reply),
		cmocka_unit_test(an_evicted_change_keeps_its_process_and_its_latency),
		cmocka_unit_test(a_gap_in_one_module_leaves_the_others_requests_alone),
		cmocka_unit_test(a_change_that_is_not_made_safe_becomes_stuck),
		cmocka_unit_test(an_unseen_unsafe_reply_leaves_the_latency_unknown),
		cmocka_unit_test(replies_that_are_not_its_own_are_passed_over),
		cmocka_unit_test(forwards_are_counted_only_if_none_was_missed),
		cmocka_unit_test(a_closed_session_does_not_undo_attempts),
		cmocka_unit_test(short_records_give_no_names),
		cmocka_unit_test(a_found_request_is_replaced_by_its_end),
		cmocka_unit_test(a_request_that_is_found_after_its_end_stays_ended),
		cmocka_unit_test(a_walk_confirms_a_request_that_began_while_probes_were_attached),
		cmocka_unit_test(a_found_change_whose_caller_has_resumed_is_not_yet_stuck),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
