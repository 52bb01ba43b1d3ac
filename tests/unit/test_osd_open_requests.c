/* An OSD's requests that are stuck, forgotten or never seen to end. */
#include "tests/unit/assert_value.h"
#include "tests/unit/osd_scripts.h"

#define CELL(row, column) (osd->rig->rows[row]->values[COLUMN_##column])
#define assert_row(row, expected) assert_string_equal(fake_osd_text(osd, row), expected)
#define assert_row_has(row, part) assert_text_has(fake_osd_text(osd, row), part)
#define FEED(...) fake_osd_play(osd, HITS(__VA_ARGS__))
#define SECOND_US 1000000

/* Of the sanitizer. gcc has no header for it. */
size_t __sanitizer_get_current_allocated_bytes(void);

static const struct fake_request stuck_read = REQUEST(
	CLIENT_OP, .opcode = OPCODE_READ,
	.events = EVENTS(QUEUED_AND_REACHED, { 1510, "waiting for peered" },
			 { 9001510, "reached_pg" }, { 9001600, "started" }, { 9002000, "done" }));
#define STUCK_READ_ROW                  \
	"op_r done 0 9001000: " ARRIVAL \
	"delay 9000000, osd 100, store 400, delays waiting for peered 9000000,"

static struct fake_request other_than(struct fake_request request, uint64_t address,
				      uint64_t received_us)
{
	request.address = address;
	request.received_us = received_us;
	request.tid = received_us;
	return request;
}

static void test_a_stuck_request_is_read_from_memory(void **state)
{
	struct fake_osd *osd = *state;

	osd->in_memory = &stuck_read;
	FEED(HIT(1095, "queued", MESSENGER, &stuck_read));
	fake_osd_tick(osd, 900000);
	assert_int_equal(osd->rig->row_count, 0);
	fake_osd_tick(osd, 1001510);
	assert_row(
		0,
		"op_r in_flight ? 1000510: " ARRIVAL
		"delay 1000000, osd 10, delays waiting for peered 1000000, at waiting for peered");

	/* When it cannot be read again, the last that was known of it stands. */
	osd->in_memory = NULL;
	fake_osd_tick(osd, 3001000);
	assert_row_has(1, "op_r in_flight ? 3000000:");
	assert_bytes(CELL(1, STAGE), KNOWN, "waiting for peered");
	assert_bytes(CELL(1, OBJECT), KNOWN, "an object");

	FEED(HIT(9002005, "done", WORKER, &stuck_read));
	assert_row(2, STUCK_READ_ROW);
	assert_number(CELL(1, SERIAL), CELL(0, SERIAL).u);
	assert_number(CELL(2, SERIAL), CELL(0, SERIAL).u);
}

static void test_a_listed_request_is_in_flight_until_its_end_replaces_it(void **state)
{
	struct fake_osd *osd = *state;
	const struct fake_request young = other_than(stuck_read, 0x9000, 5000100);

	assembler_note_loss(osd->rig->assembler, 0, 0, FAKE_NS(5000000));
	FEED(HIT(5000200, "queued", MESSENGER, &young));
	osd->in_memory = &stuck_read;
	fake_osd_list(osd, &stuck_read, 5001510);
	fake_osd_list(osd, &stuck_read, 5001510);
	/* The younger request, which was opened first, does not hold it up. */
	fake_osd_tick(osd, 5001000);
	assert_int_equal(osd->rig->row_count, 1);
	assert_row(
		0,
		"op_r in_flight ? 5000510: " ARRIVAL
		"delay 5000000, osd 10, delays waiting for peered 5000000, at waiting for peered");
	assert_bytes(CELL(0, OBJECT), KNOWN, "an object");

	FEED(HIT(9002005, "done", WORKER, &stuck_read));
	assert_row(1, STUCK_READ_ROW);
	assert_number(CELL(1, SERIAL), CELL(0, SERIAL).u);
}

static void test_a_listed_request_that_is_gone_ended_or_young_gets_no_row(void **state)
{
	struct fake_osd *osd = *state;
	const struct fake_request other = other_than(stuck_read, stuck_read.address, 2000);
	const struct {
		const struct fake_request *in_memory;
		uint64_t missed_until_us, listed_us;
	} cases[] = {
		{ NULL, 5000000, 5000100 },
		{ &other, 5000000, 5000100 },
		{ &stuck_read, 5000000, 9002001 },
		{ &stuck_read, 0, 5000100 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		fake_osd_start(osd, DEFAULT_GROUPS);
		assembler_note_loss(osd->rig->assembler, 0, 0, FAKE_NS(cases[i].missed_until_us));
		osd->in_memory = cases[i].in_memory;
		fake_osd_list(osd, &stuck_read, cases[i].listed_us);
		fake_osd_finish(osd, cases[i].listed_us + 1);
		assert_int_equal(osd->rig->row_count, 0);
	}
}

static void test_a_write_in_flight_names_the_peer_that_it_waits_for(void **state)
{
	const struct fake_hit *hits = scripts[REPLICATED_WRITE].hits;
	struct fake_osd *osd = *state;

	osd->in_memory = hits->request;
	for (; hits->at_us < 8000; hits++)
		fake_osd_feed(osd, hits);
	fake_osd_finish(osd, 8000);
	assert_row_has(0,
		       "op_w in_flight ? 7000: " ARRIVAL "osd 500, store 3300, peer_wait 2700, ");
	assert_row_has(0, "peers 2 4100/100, 3 ?/?, at peer_wait");
}

static void test_without_a_remote_read_a_stuck_request_has_its_id_and_age(void **state)
{
	const struct fake_request *write = scripts[REPLICA_WRITE].hits->request;
	struct fake_osd *osd = *state;

	osd->rig->options.access.remote_read = NULL;
	fake_osd_start(osd, DEFAULT_GROUPS);
	FEED(HIT(1095, "queued", MESSENGER, write));
	fake_osd_tick(osd, 1001000);
	assert_row_has(0,
		       "subop_w in_flight ? 1000000: throttle 10, recv 20, dispatch 65, queue ?,");
	assert_state(CELL(0, STAGE), UNKNOWN);
	assert_state(CELL(0, OBJECT), UNKNOWN);
	assert_number(CELL(0, TID), 5);
	assert_number(CELL(0, PG), pg_pack(7, 0x1f));
	FEED(HIT(1500000, "submit", WORKER, write));
	fake_osd_tick(osd, 2001000);
	assert_bytes(CELL(1, STAGE), KNOWN, "store");
}

static void test_a_remote_read_of_an_ended_or_another_request_is_not_believed(void **state)
{
	const struct fake_request *ended = scripts[LOCAL_READ].hits->request;
	struct fake_request other = other_than(stuck_read, SCRIPT_ADDRESS, 1001);
	struct fake_osd *osd = *state;

	FEED(HIT(1095, "queued", MESSENGER, ended));
	for (size_t i = 0; i < 2; i++) {
		osd->in_memory = i ? &other : ended;
		fake_osd_tick(osd, (2 + 3 * i) * SECOND_US);
		assert_number(CELL(i, TID), 5);
		assert_state(CELL(i, STAGE), UNKNOWN);
	}
}

static void test_after_a_loss_a_request_is_in_flight_only_once_it_is_seen_again(void **state)
{
	struct fake_osd *osd = *state;

	for (int seen_by = 0; seen_by < 3; seen_by++) {
		fake_osd_start(osd, DEFAULT_GROUPS);
		FEED(HIT(1095, "queued", MESSENGER, &stuck_read));
		assembler_note_loss(osd->rig->assembler, 0, FAKE_NS(2000), FAKE_NS(3000));
		if (seen_by == 1)
			osd->in_memory = &stuck_read;
		if (seen_by == 2)
			FEED(HIT(4000, "proxied", WORKER, &stuck_read));
		fake_osd_tick(osd, 2001000);
		assert_row_has(0, seen_by ? "in_flight ? 2000000:" : "unknown_end ? 1000:");
	}
}

static void test_a_request_from_before_the_recording_has_its_whole_timeline(void **state)
{
	struct fake_osd *osd = *state;

	assembler_note_loss(osd->rig->assembler, 0, 0, FAKE_NS(5 * SECOND_US));
	FEED(HIT(9002005, "done", WORKER, &stuck_read));
	assert_row(0, STUCK_READ_ROW);
}

static void test_a_request_inherits_nothing_from_a_lost_one_at_its_address(void **state)
{
	struct fake_request lost =
		other_than(*scripts[MISSING_READ].hits->request, SCRIPT_ADDRESS, 100);
	struct fake_osd *osd = *state;

	for (size_t skipped = 0; skipped < 2; skipped++) {
		fake_osd_start(osd, DEFAULT_GROUPS);
		FEED(HIT(200, "queued", MESSENGER, &lost), HIT(300, "answered", WORKER, &lost, -2));
		fake_osd_play(osd, scripts[LOCAL_READ].hits + skipped);
		fake_osd_finish(osd, SCRIPT_END_US);
		assert_int_equal(osd->rig->row_count, 2);
		assert_row_has(0, "op_r unknown_end ? 200:");
		assert_number(CELL(0, TID), 100);
		assert_row(1, scripts[LOCAL_READ].row);
	}
}

/* Leaves REQUEST written as row 0, and forgotten. */
static void evict(struct fake_osd *osd, const struct fake_request *request,
		  const struct fake_hit *more)
{
	struct fake_request next = other_than(stuck_read, 0x9000, 1700);

	osd->rig->options.open_limit_bytes = 1;
	fake_osd_start(osd, DEFAULT_GROUPS);
	FEED(HIT(1095, "queued", MESSENGER, request));
	if (more)
		fake_osd_play(osd, more);
	FEED(HIT(1750, "queued", MESSENGER, &next));
	assert_int_equal(osd->rig->row_count, 1);
	assert_bytes(CELL(0, STATE), KNOWN, "in_flight");
	assert_state(CELL(0, SERIAL), KNOWN);
	assert_int_equal(assembler_overflows(osd->rig->assembler, OVERFLOW_OSD_OP), 1);
}

static void test_later_rows_of_an_evicted_request_replace_its_first(void **state)
{
	const struct script *script = &scripts[REPLICA_WRITE];
	struct fake_osd *osd = *state;

	evict(osd, script->hits->request, NULL);
	fake_osd_play(osd, script->hits + 1);
	assert_row(2, script->row);
	assert_number(CELL(2, SERIAL), CELL(0, SERIAL).u);
	assert_int_not_equal(CELL(1, SERIAL).u, CELL(0, SERIAL).u);

	evict(osd, script->hits->request, NULL);
	fake_osd_feed(osd, script->hits + 1);
	osd->in_memory = script->hits->request;
	fake_osd_finish(osd, 3000);
	assert_bytes(CELL(2, STAGE), KNOWN, "store");
	assert_number(CELL(2, SERIAL), CELL(0, SERIAL).u);
}

static void test_a_request_whose_answer_was_evicted_is_not_called_dropped(void **state)
{
	struct fake_request unchanged = *scripts[LOGGED_WRITE].hits->request;
	struct fake_osd *osd = *state;

	unchanged.op_result = 0;
	evict(osd, &unchanged, HITS(HIT(1700, "logged", WORKER, &unchanged, 0)));
	FEED(HIT(8005, "done", WORKER, &unchanged));
	assert_row(1, "op_w done ? 7000: " ARRIVAL "osd ?, log_commit ?, peers ?");
}

static void test_an_exit_ends_open_requests_and_keeps_held_rows(void **state)
{
	struct fake_request open = other_than(stuck_read, 0x9000, 100);
	const struct fake_hit *hits = scripts[REPLICATED_WRITE].hits;
	struct fake_osd *osd = *state;
	struct error err;

	FEED(HIT(200, "queued", MESSENGER, &open));
	for (; hits[1].probe; hits++)
		fake_osd_feed(osd, hits);
	assert_true(assembler_end_process(osd->rig->assembler, RIG_PID, FAKE_NS(9200), &err));
	fake_osd_finish(osd, SCRIPT_END_US);
	assert_int_equal(osd->rig->row_count, 2);
	assert_row_has(0, "op_r unknown_end ? 9100:");
	assert_row_has(1, "op_w done 0 8050:");
	assert_row_has(1, "peers 2 4100/100, 3 ?/?,");
	assert_bytes(CELL(1, FSID), KNOWN, "30313233-3435-3637-3839-616263646566");
}

/* Each of these hits leaves something for a later one that never comes. */
static void flood(struct fake_osd *osd, uint32_t from, uint32_t to)
{
	struct fake_request request = *scripts[SHARDED_READ].hits->request, answer;

	request.events = NULL;
	answer = request;
	answer.type = MESSAGE_REPLICA_REPLY;
	answer.events = EVENTS({ 1, "started" });
	for (uint32_t i = from; i < to; i++) {
		request.address = request.tid = request.backend_tid = answer.tid = 0x10000 + i;
		FEED(HIT(2000, "submit", i, &request), HIT(2001, "io_submitted", i, .number = i),
		     HIT(2002, "reading", i, &request), HIT(2003, "reply", i, &request));
		if (i % 2)
			FEED(HIT(2004, "shards", i, &request, MESSAGE_SHARD_READ));
		else
			FEED(HIT(2004, "done", i, &answer));
		rig_forget_rows(osd->rig);
	}
}

static void test_a_flood_of_orphans_leaves_memory_flat_and_other_ops_whole(void **state)
{
	struct fake_osd *osd = *state;
	size_t full_bytes;

	fake_osd_start(osd, DEFAULT_GROUPS " results");
	flood(osd, 100, 34000);
	full_bytes = __sanitizer_get_current_allocated_bytes();
	flood(osd, 34000, 40000);
	assert_in_range(__sanitizer_get_current_allocated_bytes(), 0, full_bytes + 4096);
	assert_in_range(full_bytes, 0, 32 << 20);
	fake_osd_play(osd, scripts[REPLICATED_WRITE].hits);
	fake_osd_tick(osd, SECOND_US / 2);
	assert_row(osd->rig->row_count - 1, scripts[REPLICATED_WRITE].row);
	assert_int_equal(osd->rig->overflows[OVERFLOW_TRANSACTION], 40000 - 100 - 32768);
}

static void test_rows_that_wait_for_a_reply_are_limited(void **state)
{
	struct fake_request request = *scripts[BAD_READ].hits->request;
	struct fake_osd *osd = *state;

	fake_osd_start(osd, "timeline results");
	for (request.tid = 0; request.tid < 5000; request.tid++)
		FEED(HIT(8005, "done", WORKER, &request));
	assert_int_equal(osd->rig->row_count, 5000 - 4096);
	fake_osd_finish(osd, SCRIPT_END_US);
	assert_int_equal(osd->rig->row_count, 5000);
	assert_int_equal(osd->rig->overflows[OVERFLOW_HELD_ROW], 5000 - 4096);
	assert_row(4999, scripts[BAD_READ].row);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fake_osd_test(test_a_stuck_request_is_read_from_memory),
		fake_osd_test(test_a_listed_request_is_in_flight_until_its_end_replaces_it),
		fake_osd_test(test_a_listed_request_that_is_gone_ended_or_young_gets_no_row),
		fake_osd_test(test_a_write_in_flight_names_the_peer_that_it_waits_for),
		fake_osd_test(test_without_a_remote_read_a_stuck_request_has_its_id_and_age),
		fake_osd_test(test_a_remote_read_of_an_ended_or_another_request_is_not_believed),
		fake_osd_test(test_after_a_loss_a_request_is_in_flight_only_once_it_is_seen_again),
		fake_osd_test(test_a_request_from_before_the_recording_has_its_whole_timeline),
		fake_osd_test(test_a_request_inherits_nothing_from_a_lost_one_at_its_address),
		fake_osd_test(test_later_rows_of_an_evicted_request_replace_its_first),
		fake_osd_test(test_a_request_whose_answer_was_evicted_is_not_called_dropped),
		fake_osd_test(test_an_exit_ends_open_requests_and_keeps_held_rows),
		fake_osd_test(test_a_flood_of_orphans_leaves_memory_flat_and_other_ops_whole),
		fake_osd_test(test_rows_that_wait_for_a_reply_are_limited),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
