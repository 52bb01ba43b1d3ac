/* The rows of an OSD's requests that run to their end. */
#include <stdio.h>

#include "tests/unit/assert_value.h"
#include "tests/unit/osd_scripts.h"

#define CELL(row, column) (osd->rig->rows[row]->values[COLUMN_##column])
#define assert_row(row, expected) assert_string_equal(fake_osd_text(osd, row), expected)
#define assert_row_has(row, part) assert_text_has(fake_osd_text(osd, row), part)

static struct fake_request request_of(enum script_id id)
{
	return *scripts[id].hits->request;
}

/* For a request that causes no hit but its first and its last. */
static void run_alone(struct fake_osd *osd, const char *groups, const struct fake_request *request)
{
	fake_osd_start(osd, groups);
	fake_osd_play(osd, HITS(HIT(1095, "queued", MESSENGER, request),
				HIT(20000, "done", WORKER, request)));
	fake_osd_finish(osd, SCRIPT_END_US);
	assert_int_equal(osd->rig->row_count, 1);
}

static void test_each_script_makes_its_row_without_waiting_for_a_tick(void **state)
{
	struct fake_osd *osd = *state;

	for (enum script_id id = 0; id < SCRIPT_COUNT; id++) {
		fake_osd_start(osd, scripts[id].groups);
		fake_osd_play(osd, scripts[id].hits);
		assert_row(0, scripts[id].row);
		fake_osd_finish(osd, SCRIPT_END_US);
		assert_int_equal(osd->rig->row_count, 1);
		assert_int_equal(osd->untracked_notes, osd->is_untracked);
	}
}

static void test_a_row_says_who_asked_for_what(void **state)
{
	struct fake_osd *osd = *state;

	script_run(osd, REPLICATED_WRITE, DEFAULT_GROUPS);
	assert_number(CELL(0, TIME), RIG_EPOCH_US + FAKE_NS(1000) / 1000);
	assert_number(CELL(0, OSD), FAKE_OSD);
	assert_bytes(CELL(0, FSID), KNOWN, "30313233-3435-3637-3839-616263646566");
	assert_bytes(CELL(0, ENTITY), KNOWN, "client");
	assert_number(CELL(0, CLIENT), FAKE_CLIENT);
	assert_number(CELL(0, TID), 5);
	assert_number(CELL(0, PG), pg_pack(7, 0x1f));
	assert_bytes(CELL(0, OBJECT), KNOWN, "an object");
	assert_number(CELL(0, SIZE), 4096);
	assert_number(CELL(0, ATTEMPTS), 1);
	assert_state(CELL(0, SHARD), ABSENT);
	assert_state(CELL(0, SERIAL), ABSENT);

	script_run(osd, REPLICA_WRITE, DEFAULT_GROUPS);
	assert_number(CELL(0, PRIMARY), 4);
	assert_items(CELL(0, OPS), KNOWN, 1);
	assert_bytes(CELL(0, OPS).items[OP_NAME], KNOWN, "write");

	script_run(osd, PARTIAL_WRITE, DEFAULT_GROUPS);
	for (size_t i = 0; i < 4; i++) {
		const struct value *peer = CELL(0, PEERS).items + i * PEER_MEMBER_COUNT;

		assert_bytes(peer[PEER_KIND], KNOWN, i < 2 ? "subop_r" : "subop_w");
		assert_number(peer[PEER_SHARD], 1 + i % 2);
		assert_number(peer[PEER_BACKEND_TID], 70 + i / 2);
	}
}

static void test_a_shard_has_the_clients_id_only_where_it_is_the_clients(void **state)
{
	struct fake_request read = request_of(SHARD_READ), write = request_of(SHARD_WRITE);
	struct fake_osd *osd = *state;

	script_run(osd, SHARD_READ, DEFAULT_GROUPS);
	assert_state(CELL(0, TID), UNKNOWN);
	assert_number(CELL(0, SHARD), 2);
	assert_number(CELL(0, SIZE), 4096);

	read.sender = FAKE_OSD;
	read.tid = 0;
	script_run(osd, SHARDED_READ, DEFAULT_GROUPS);
	fake_osd_play(osd, HITS(HIT(9200, "done", WORKER, &read)));
	assert_number(CELL(1, TID), 5);

	write.only_rolls_forward = true;
	run_alone(osd, DEFAULT_GROUPS, &write);
	assert_bytes(CELL(0, ENTITY), KNOWN, "osd");
	assert_number(CELL(0, TID), 70);
}

static void test_a_shards_write_that_the_profile_cannot_read_has_no_id(void **state)
{
	struct fake_osd *osd = *state;
	const struct probe *done = profile_find_probe(osd->rig->profile, "osd.done");

	((struct field *)field_list_find(&done->fields, "shard_write"))->match_count = 0;
	script_run(osd, SHARD_WRITE, "timeline");
	assert_row_has(0, "subop_w done");
	assert_state(CELL(0, CLIENT), UNKNOWN);
	assert_state(CELL(0, TID), UNKNOWN);
	assert_state(CELL(0, PG), UNKNOWN);
}

static void test_the_cheapest_group_gives_main_stages_and_no_false_success(void **state)
{
	struct fake_osd *osd = *state;

	script_run(osd, REPLICATED_WRITE, "timeline");
	assert_row(0,
		   "op_w done 0 8050: " ARRIVAL
		   "osd 400, store 3400, peer_wait 3710, reply 40, peers 2 4100/100, 3 7100/100,");
	script_run(osd, SHARDED_READ, "timeline");
	assert_row(0, "op_r done 0 8100: " ARRIVAL "osd 100, peer_wait 7500, peers ?");
	script_run(osd, MISSING_READ, "timeline");
	assert_row(0, "op_r done ? 750: " ARRIVAL "osd 250,");
	script_run(osd, LOGGED_WRITE, "timeline");
	assert_row(0, "op_w done -17 7000: " ARRIVAL "osd ?, log_commit ?, peers ?");
	script_run(osd, FULL_POOL_WRITE, DEFAULT_GROUPS);
	assert_row_has(0, "op_w done ? 800:");
}

static void test_a_request_that_is_thrown_away_has_no_result(void **state)
{
	struct fake_request request = request_of(MISSING_READ);
	struct fake_osd *osd = *state;

	request.opcode = 0;
	run_alone(osd, "timeline", &request);
	assert_row_has(0, "op_r dropped ? ");
	assert_state(CELL(0, OBJECT), UNKNOWN);

	request = request_of(REPLICATED_WRITE);
	request.events = EVENTS(QUEUED_AND_REACHED, { 1600, "started" },
				{ 1900, "waiting for subops from 2" }, { 5300, "op_commit" },
				{ 9100, "done" });
	run_alone(osd, "timeline", &request);
	assert_row(0, "op_w dropped ? 8100: " ARRIVAL
		      "osd 400, store 3400, peer_wait 3800, peers 2 ?/?,");

	request = request_of(SHARDED_READ);
	request.has_no_output = true;
	run_alone(osd, DEFAULT_GROUPS, &request);
	assert_state(CELL(0, RESULT), UNKNOWN);
	request.opcode = 0x121e; /* copy-get, which has no extent */
	run_alone(osd, DEFAULT_GROUPS, &request);
	assert_state(CELL(0, RESULT), UNKNOWN);
}

static void test_silence_proves_nothing_where_a_probe_is_unavailable(void **state)
{
	struct fake_request request = request_of(REPLICATED_WRITE);
	struct fake_osd *osd = *state;

	request.events = EVENTS(QUEUED_AND_REACHED, { 1600, "started" }, { 1900, "done" });
	run_alone(osd, DEFAULT_GROUPS, &request);
	assert_row_has(0, "op_w dropped ? ");

	fake_osd_start(osd, DEFAULT_GROUPS);
	assembler_note_unavailable(osd->rig->assembler,
				   profile_find_probe(osd->rig->profile, "osd.answered"));
	fake_osd_play(osd, HITS(HIT(1095, "queued", MESSENGER, &request),
				HIT(20000, "done", WORKER, &request)));
	fake_osd_finish(osd, SCRIPT_END_US);
	assert_row_has(0, "op_w done ? ");
}

static void test_a_pool_of_size_one_has_no_peer(void **state)
{
	struct fake_request request = request_of(REPLICATED_WRITE);
	struct fake_osd *osd = *state;

	request.events = EVENTS(QUEUED_AND_REACHED, { 1600, "started" }, { 5300, "op_commit" },
				{ 5350, "commit_sent" }, { 5400, "done" });
	run_alone(osd, "timeline", &request);
	assert_row(0, "op_w done 0 4350: " ARRIVAL "osd 100, store 3700, reply 50,");
}

static void test_a_reply_counts_only_for_its_own_request(void **state)
{
	struct fake_request request = request_of(FULL_POOL_WRITE);
	struct fake_osd *osd = *state;

	fake_osd_start(osd, DEFAULT_GROUPS " results");
	fake_osd_play(osd, HITS(HIT(1700, "reply", MESSENGER, &request, -122),
				HIT(1805, "done", WORKER, &request)));
	assert_number(CELL(0, RESULT), -122);

	/* An earlier client had the same tid, and its connection the same address. */
	fake_osd_start(osd, DEFAULT_GROUPS " results");
	fake_osd_play(osd, HITS(HIT(500, "reply", MESSENGER, &request, 0)));
	fake_osd_play(osd, scripts[FULL_POOL_WRITE].hits);
	assert_number(CELL(0, RESULT), -28);

	fake_osd_start(osd, DEFAULT_GROUPS " results");
	fake_osd_play(osd, HITS(HIT(1805, "done", WORKER, &request)));
	fake_osd_tick(osd, 100000);
	assert_int_equal(osd->rig->row_count, 0);
	fake_osd_tick(osd, 300000);
	assert_row_has(0, "op_w done ? ");
}

static void test_a_transaction_waits_for_the_io_of_the_one_before_it(void **state)
{
	struct fake_request second = request_of(REPLICA_WRITE);
	const struct fake_hit *hits = HITS(
		HIT(1700, "submit", OTHER_WORKER),
		HIT(1800, "io_submitted", OTHER_WORKER, .number = 1),
		HIT(2000, "submit", WORKER, &second), HIT(2200, "io_done", WORKER, .number = 2),
		HIT(4000, "io_done", DISK, .number = 1), HIT(4900, "committed", KV, .number = 1),
		HIT(5000, "committed", KV, .number = 2), HIT(5405, "done", WORKER, &second));
	struct fake_osd *osd = *state;

	fake_osd_play(osd, hits);
	assert_row_has(0, "store_prepare 200, store_io_wait 0, store_sequencer_wait 1800, "
			  "store_kv_commit 1000, store_callback 300,");

	/* The first began before the recording. */
	fake_osd_start(osd, DEFAULT_GROUPS);
	fake_osd_play(osd, hits + 2);
	assert_row_has(0, "store_io_wait 0, store_sequencer_wait ?, store_kv_commit ?,");
}

static void test_stages_beyond_a_cut_list_of_events_are_unknown(void **state)
{
	struct fake_event events[305] = { { 1100, "queued_for_pg" } };
	struct fake_request request = request_of(LOCAL_READ);
	struct fake_osd *osd = *state;

	for (size_t i = 1; i <= 301; i++)
		events[i] = (struct fake_event){ 1490 + 10 * i,
						 i % 2 ? "reached_pg" : "waiting for scrub" };
	events[302] = (struct fake_event){ 5000, "started" };
	events[303] = (struct fake_event){ 20000, "done" };
	request.events = events;
	run_alone(osd, DEFAULT_GROUPS, &request);
	assert_row_has(0, "op_r done 0 19000: " ARRIVAL
			  "delay ?, osd ?, store ?, delays waiting for scrub 10,");
	assert_items(CELL(0, DELAYS), CUT, 99);
}

static void test_a_list_of_very_many_replicas_is_cut_between_ids(void **state)
{
	static const struct {
		int first_id, count, kept;
		enum value_state state;
	} cases[] = { { 10, 32, 32, VALUE_KNOWN },
		      { 10, 33, 32, VALUE_CUT },
		      { 100000000, 30, 23, VALUE_CUT } };
	struct fake_request request = request_of(REPLICATED_WRITE);
	struct fake_osd *osd = *state;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char name[512] = "waiting for subops from ";

		for (int j = 0; j < cases[i].count; j++)
			sprintf(name + strlen(name), "%s%d", j ? "," : "", cases[i].first_id + j);
		request.events =
			EVENTS(QUEUED_AND_REACHED, { 1600, "started" }, { 1900, name },
			       { 5300, "op_commit" }, { 9050, "commit_sent" }, { 9100, "done" });
		run_alone(osd, "timeline", &request);
		assert_row_has(0, "store 3400, peer_wait 3750,");
		assert_int_equal(CELL(0, PEERS).state, cases[i].state);
		assert_int_equal(CELL(0, PEERS).length, cases[i].kept);
		for (int j = 0; j < cases[i].kept; j++)
			assert_number(CELL(0, PEERS).items[j * PEER_MEMBER_COUNT + PEER_OSD],
				      cases[i].first_id + j);
	}
}

static void test_an_untracked_osd_without_its_probe_has_stages_up_to_the_queue(void **state)
{
	struct fake_osd *osd = *state;

	osd->is_untracked = true;
	fake_osd_play(osd, scripts[LOCAL_READ].hits);
	assert_row(0, "op_r done 0 7005: throttle 10, recv 20, dispatch 65, queue 405, delay ?, "
		      "osd ?, store ?, delays ?");
	assert_int_equal(osd->untracked_notes, 1);
}

static void test_stages_after_the_queue_survive_a_long_step_back(void **state)
{
	struct fake_osd *osd = *state;

	osd->step_ns = -3600000 * (int64_t)MS;
	assembler_set_clock(osd->rig->assembler, (int64_t)RIG_EPOCH_US * 1000 + osd->step_ns,
			    FAKE_START_NS - 20 * MS, FAKE_START_NS);
	fake_osd_play(osd, scripts[LOCAL_READ].hits);
	assert_row(
		0,
		"op_r done 0 ?: throttle ?, recv ?, dispatch ?, queue 400, osd 100, store 6400,");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fake_osd_test(test_each_script_makes_its_row_without_waiting_for_a_tick),
		fake_osd_test(test_a_row_says_who_asked_for_what),
		fake_osd_test(test_a_shard_has_the_clients_id_only_where_it_is_the_clients),
		fake_osd_test(test_a_shards_write_that_the_profile_cannot_read_has_no_id),
		fake_osd_test(test_the_cheapest_group_gives_main_stages_and_no_false_success),
		fake_osd_test(test_a_request_that_is_thrown_away_has_no_result),
		fake_osd_test(test_silence_proves_nothing_where_a_probe_is_unavailable),
		fake_osd_test(test_a_pool_of_size_one_has_no_peer),
		fake_osd_test(test_a_reply_counts_only_for_its_own_request),
		fake_osd_test(test_a_transaction_waits_for_the_io_of_the_one_before_it),
		fake_osd_test(test_stages_beyond_a_cut_list_of_events_are_unknown),
		fake_osd_test(test_a_list_of_very_many_replicas_is_cut_between_ids),
		fake_osd_test(test_an_untracked_osd_without_its_probe_has_stages_up_to_the_queue),
		fake_osd_test(test_stages_after_the_queue_survive_a_long_step_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
