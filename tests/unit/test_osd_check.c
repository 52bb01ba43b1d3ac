/* The self-check of OSDs' rows, and OSDs that lack a group which others have. */
#include "tests/unit/assert_text.h"
#include "tests/unit/assert_value.h"
#include "tests/unit/osd_scripts.h"
#include "tracer/assemble/osd/timeline.h"

#define HOUR_NS (3600000 * (int64_t)MS)
#define READS 40
#define CELL(row, column) (osd->rig->rows[row]->values[COLUMN_##column])

enum {
	QUEUED = 1,
	DONE = 2,
};

/* The request and its events, which it points to. */
struct read {
	struct fake_request request;
	struct fake_event events[8];
};

static void make_read(struct read *read, uint64_t address, uint64_t from_us, uint64_t queue_us)
{
	uint64_t reached_us = from_us + 100 + queue_us;

	*read = (struct read){ { .type = MESSAGE_CLIENT_OP,
				 .address = address,
				 .received_us = from_us,
				 .events = read->events,
				 .tid = from_us,
				 .opcode = OPCODE_READ },
			       { { from_us, "header_read" },
				 { from_us + 10, "throttled" },
				 { from_us + 30, "all_read" },
				 { from_us + 100, "queued_for_pg" },
				 { reached_us, "reached_pg" },
				 { reached_us + 100, "started" },
				 { reached_us + 300, "done" } } };
}

static void feed_read(struct fake_osd *osd, const struct read *read, unsigned hits)
{
	if (hits & QUEUED)
		fake_osd_feed(osd, &(struct fake_hit)HIT(read->events[3].at_us - 5, "queued",
							 MESSENGER, &read->request));
	if (hits & DONE)
		fake_osd_feed(osd, &(struct fake_hit)HIT(read->events[6].at_us + 5, "done", WORKER,
							 &read->request));
}

static void feed_event(struct fake_osd *osd, const struct read *read, uint64_t at_us,
		       const char *name)
{
	fake_osd_feed(osd,
		      &(struct fake_hit)HIT(at_us, "event", WORKER, &read->request, .event = name));
}

/* One after another, at one address. */
static void serve_reads(struct fake_osd *osd, unsigned hits)
{
	struct read read;

	for (uint64_t i = 1; i <= READS; i++) {
		make_read(&read, SCRIPT_ADDRESS, 1000 * i, 200);
		feed_read(osd, &read, hits);
	}
}

static size_t failures_at_end(struct fake_osd *osd, uint64_t at_us)
{
	fake_osd_finish(osd, at_us);
	return osd->rig->failed_checks;
}

static void test_no_script_fails_with_any_groups(void **state)
{
	static const char *const groups[] = { "timeline", "timeline in_flight", DEFAULT_GROUPS,
					      DEFAULT_GROUPS " results untracked" };
	struct fake_osd *osd = *state;

	for (enum script_id id = 0; id < SCRIPT_COUNT; id++) {
		for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
			script_run(osd, id, groups[i]);
			assert_int_equal(osd->rig->failed_checks, 0);
		}
	}
}

static void test_a_misread_field_fails_and_gives_no_wrong_time(void **state)
{
	static const struct {
		const char *field;
		int64_t by;
	} cases[] = { { "received_ns", -1000 }, { "received_s", -1700000000 },
		      { "throttled_ns", 5000 }, { "all_read_ns", 5000 },
		      { "dequeued_s", -7 },	{ "dequeued_s", 7 },
		      { "seconds", 5 },		{ "nanoseconds", 1000000000 },
		      { "points", 8 },		{ "events", 0 } };
	struct fake_osd *osd = *state;
	struct row *truth;

	fake_osd_start(osd, "timeline");
	serve_reads(osd, DONE);
	assert_int_equal(failures_at_end(osd, SCRIPT_END_US), 0);
	truth = row_clone(osd->rig->rows[0]);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		fake_osd_start(osd, "timeline");
		osd->misread_field = cases[i].field;
		osd->misread_by = cases[i].by;
		serve_reads(osd, DONE);
		if (rig_conclude(osd->rig) != 1)
			fail_msg("%s is misread, and passes", cases[i].field);
		assert_text_has(osd->rig->last_failure, "had no plausible stages");
		assert_true(!value_present(&CELL(0, TIME)) ||
			    CELL(0, TIME).u == truth->values[COLUMN_TIME].u);
		for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
			struct value span = row_stage(osd->rig->rows[0], stage);

			assert_true(!value_present(&span) || span.u == row_stage(truth, stage).u);
		}
	}
	free(truth);
}

static void test_a_request_may_leave_the_queue_after_its_last_event_of_that(void **state)
{
	struct fake_osd *osd = *state;

	osd->misread_field = "dequeued_ns";
	osd->misread_by = 200000;
	serve_reads(osd, QUEUED | DONE);
	assert_int_equal(failures_at_end(osd, SCRIPT_END_US), 0);
}

/* Between its stamp and the event, the OSD may read maps from a slow disk, or wait for its log. */
static void test_a_slow_way_from_the_queue_to_the_pg_is_no_failure(void **state)
{
	struct fake_osd *osd = *state;
	struct read read;

	osd->misread_field = "dequeued_s";
	osd->misread_by = -5;
	make_read(&read, SCRIPT_ADDRESS, 1000, 6000000);
	feed_read(osd, &read, QUEUED | DONE);
	assert_int_equal(failures_at_end(osd, 7000000), 0);
	assert_number(row_stage(osd->rig->rows[0], STAGE_QUEUE), 6000000);
}

/* As when the OSD is frozen, or waits for the op tracker's lock. */
static void test_a_hit_long_after_the_last_event_is_no_failure(void **state)
{
	struct fake_osd *osd = *state;
	struct read read;

	make_read(&read, SCRIPT_ADDRESS, 1000, 200);
	feed_read(osd, &read, QUEUED);
	fake_osd_feed(osd, &(struct fake_hit)HIT(5000000, "done", WORKER, &read.request));
	assert_int_equal(failures_at_end(osd, 6000000), 0);
}

static void test_without_the_op_tracker_only_impossible_stamps_fail(void **state)
{
	struct fake_osd *osd = *state;

	for (int is_misread = 0; is_misread < 2; is_misread++) {
		fake_osd_start(osd, DEFAULT_GROUPS);
		osd->is_untracked = true;
		osd->misread_field = is_misread ? "all_read_s" : NULL;
		osd->misread_by = -1700000000;
		serve_reads(osd, QUEUED | DONE);
		assert_int_equal(failures_at_end(osd, SCRIPT_END_US), is_misread);
	}
}

static void test_events_that_their_probe_misses_fail(void **state)
{
	struct fake_osd *osd = *state;
	struct read read;

	for (size_t first_seen = 3; first_seen <= 4; first_seen++) {
		fake_osd_start(osd, DEFAULT_GROUPS " untracked");
		for (uint64_t i = 1; i <= READS; i++) {
			make_read(&read, SCRIPT_ADDRESS, 1000 * i, 200);
			feed_read(osd, &read, QUEUED);
			for (size_t j = first_seen; j < 6; j++)
				feed_event(osd, &read, read.events[j].at_us, read.events[j].name);
			feed_read(osd, &read, DONE);
			fake_osd_tick(osd, 1000 * i + 900);
		}
		assert_int_equal(rig_conclude(osd->rig), first_seen == 4);
	}
}

/* Each request for a contended object goes round again whenever the one before it is done. */
static void test_more_events_than_are_kept_are_no_failure(void **state)
{
	struct fake_osd *osd = *state;
	struct read read;

	fake_osd_start(osd, DEFAULT_GROUPS " untracked");
	for (uint64_t i = 1; i <= READS; i++) {
		make_read(&read, SCRIPT_ADDRESS, 10000 * i, 5000);
		feed_read(osd, &read, QUEUED);
		feed_event(osd, &read, read.events[3].at_us, "queued_for_pg");
		for (uint64_t j = 1; j <= MAX_MARKS; j++)
			feed_event(osd, &read, read.events[3].at_us + j,
				   j % 2 ? "reached_pg" : "waiting for rw locks");
		for (size_t j = 4; j < 6; j++)
			feed_event(osd, &read, read.events[j].at_us, read.events[j].name);
		feed_read(osd, &read, DONE);
		fake_osd_tick(osd, 10000 * i + 9000);
	}
	assert_int_equal(failures_at_end(osd, 1000000), 0);
}

static void test_missed_starts_and_ends_fail(void **state)
{
	struct fake_osd *osd = *state;

	serve_reads(osd, DONE);
	assert_int_equal(rig_conclude(osd->rig), 1);
	assert_text_has(osd->rig->last_failure, "had no start");
	fake_osd_start(osd, DEFAULT_GROUPS);
	serve_reads(osd, QUEUED);
	assert_int_equal(rig_conclude(osd->rig), 1);
	assert_text_has(osd->rig->last_failure, "had no end");
}

static void test_a_request_that_has_ended_in_memory_is_not_stuck(void **state)
{
	struct fake_osd *osd = *state;
	struct read read;

	for (int is_stuck = 0; is_stuck < 2; is_stuck++) {
		fake_osd_start(osd, DEFAULT_GROUPS);
		make_read(&read, SCRIPT_ADDRESS, 1000, is_stuck ? 10000000 : 200);
		osd->in_memory = &read.request;
		feed_read(osd, &read, QUEUED);
		assert_int_equal(failures_at_end(osd, SCRIPT_END_US), !is_stuck);
		assert_bytes(CELL(0, STATE), KNOWN, is_stuck ? "in_flight" : "unknown_end");
	}
}

/* They wait for a minute. Their starts are from before the recording, were lost, or were seen. */
static void release_backlog(struct fake_osd *osd, unsigned first_hits, int64_t step_ns)
{
	struct read reads[READS];

	fake_osd_start(osd, DEFAULT_GROUPS);
	osd->step_at_us = 1000000;
	osd->step_ns = step_ns;
	for (uint64_t i = 0; i < READS; i++) {
		make_read(&reads[i], SCRIPT_ADDRESS + 8 * i, 1000 * (i + 1), 60000000);
		feed_read(osd, &reads[i], first_hits);
	}
	if (!first_hits)
		assembler_note_loss(osd->rig->assembler, 0, 0, FAKE_NS(500000));
	if (step_ns)
		assembler_set_clock(osd->rig->assembler, (int64_t)RIG_EPOCH_US * 1000 + step_ns,
				    FAKE_NS(900000), FAKE_NS(1100000));
	for (size_t i = 0; i < READS; i++)
		feed_read(osd, &reads[i], DONE);
	assert_int_equal(failures_at_end(osd, 70000000), 0);
	assert_int_equal(osd->rig->row_count, READS);
}

static void test_a_backlog_is_no_failure_even_across_a_step_of_the_clock(void **state)
{
	static const int64_t steps_ns[] = { 0, HOUR_NS, -HOUR_NS, -5000 * (int64_t)MS };

	for (size_t i = 0; i < ARRAY_SIZE(steps_ns); i++) {
		release_backlog(*state, 0, steps_ns[i]);
		release_backlog(*state, QUEUED, steps_ns[i]);
	}
}

/* The recording has all groups in an OSD of another build, and ours lacks GROUP. */
static void run_without(struct fake_osd *osd, enum script_id id, const char *group,
			const struct profile *other)
{
	struct rig *rig = osd->rig;
	struct error err;

	fake_osd_start(osd, "timeline");
	osd->is_untracked = strstr(scripts[id].groups, "untracked");
	for (size_t i = 0; i < rig->profile->probe_count; i++) {
		const struct probe *probe = &rig->profile->probes[i];

		if (!strstr(scripts[id].groups, probe->group))
			continue;
		assert_non_null(assembler_bind(rig->assembler, other, &other->probes[i], &err));
		if (strcmp(probe->group, group) != 0)
			rig_bind(rig, probe);
		else
			assembler_note_unavailable(rig->assembler, probe);
	}
	fake_osd_play(osd, scripts[id].hits);
	assert_int_equal(failures_at_end(osd, SCRIPT_END_US), 0);
}

static void test_rows_without_a_group(void **state)
{
	static const struct {
		enum script_id id;
		const char *group, *row;
	} cases[] = {
		{ REPLICATED_WRITE, "in_flight", NULL },
		{ REPLICA_WRITE, "store",
		  "subop_w done 0 4300: " ARRIVAL "osd 100, store 3700, store_prepare ?, "
		  "store_io_wait ?, store_sequencer_wait ?, store_kv_commit ?, store_callback ?," },
		{ MISSING_READ, "errors", "op_r done ? 750: " ARRIVAL "osd 250," },
		{ LOGGED_WRITE, "errors",
		  "op_w done -17 7000: " ARRIVAL "osd ?, log_commit ?, peers ?" },
		{ SHARDED_READ, "ec",
		  "op_r done 0 8100: " ARRIVAL "osd ?, peer_wait ?, reply ?, peers ?" },
		{ PARTIAL_WRITE, "ec",
		  "op_w done 0 8050: " ARRIVAL
		  "osd ?, store 1000, peer_wait ?, reply ?, store_prepare 100, "
		  "store_io_wait 0, store_sequencer_wait 0, store_kv_commit 600, store_callback "
		  "300, peers ?" },
		{ FULL_POOL_WRITE, "results", "op_w done ? 800: " ARRIVAL "osd 300," },
		{ UNTRACKED_FAILURE, "untracked",
		  "op_r done -5 7005: throttle 10, recv 20, dispatch 65, queue 405, delay ?, osd "
		  "?, store ?, delays ?" },
	};
	SCOPED(rig) other = rig_create("osd.done", 1 << 20);
	struct fake_osd *osd = *state;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		run_without(osd, cases[i].id, cases[i].group, other->profile);
		assert_string_equal(fake_osd_text(osd, 0),
				    cases[i].row ?: scripts[cases[i].id].row);
	}
}

static void test_a_group_that_another_osd_lacks_costs_this_one_nothing(void **state)
{
	SCOPED(rig) other = rig_create("osd.done", 1 << 20);
	const struct profile *profile = other->profile;
	struct fake_osd *osd = *state;
	struct error err;

	for (enum script_id id = 0; id < SCRIPT_COUNT; id++) {
		fake_osd_start(osd, scripts[id].groups);
		assert_non_null(assembler_bind(osd->rig->assembler, profile,
					       profile_find_probe(profile, "osd.done"), &err));
		for (size_t i = 0; i < profile->probe_count; i++) {
			if (strcmp(profile->probes[i].group, "timeline") != 0)
				assembler_note_unavailable(osd->rig->assembler,
							   &profile->probes[i]);
		}
		fake_osd_play(osd, scripts[id].hits);
		fake_osd_finish(osd, SCRIPT_END_US);
		assert_string_equal(fake_osd_text(osd, 0), scripts[id].row);
	}
}

static void test_a_timer_needs_no_name(void **state)
{
	struct fake_osd *osd = *state;
	const struct probe *timer = profile_find_probe(osd->rig->profile, "osd.timer");

	((struct field *)field_list_find(&timer->fields, "name"))->name = "another";
	fake_osd_start(osd, "timeline timers");
	fake_osd_feed(osd, &(struct fake_hit)HIT(1000, "timer", WORKER));
	assert_int_equal(osd->rig->row_count, 1);
	assert_state(CELL(0, TIMER), UNKNOWN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fake_osd_test(test_no_script_fails_with_any_groups),
		fake_osd_test(test_a_misread_field_fails_and_gives_no_wrong_time),
		fake_osd_test(test_a_request_may_leave_the_queue_after_its_last_event_of_that),
		fake_osd_test(test_a_slow_way_from_the_queue_to_the_pg_is_no_failure),
		fake_osd_test(test_a_hit_long_after_the_last_event_is_no_failure),
		fake_osd_test(test_without_the_op_tracker_only_impossible_stamps_fail),
		fake_osd_test(test_events_that_their_probe_misses_fail),
		fake_osd_test(test_more_events_than_are_kept_are_no_failure),
		fake_osd_test(test_missed_starts_and_ends_fail),
		fake_osd_test(test_a_request_that_has_ended_in_memory_is_not_stuck),
		fake_osd_test(test_a_backlog_is_no_failure_even_across_a_step_of_the_clock),
		fake_osd_test(test_rows_without_a_group),
		fake_osd_test(test_a_group_that_another_osd_lacks_costs_this_one_nothing),
		fake_osd_test(test_a_timer_needs_no_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
