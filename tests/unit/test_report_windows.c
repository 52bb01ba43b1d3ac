/* Snapshots and resets of a report, and the text from traces that goes into its sentences. */
#include "tests/unit/assert_text.h"
#include "tests/unit/example_osd_rows.h"
#include "tracer/report/render/formats.h"
#include "tracer/report/report.h"
#include "tracer/summary/summarizer.h"

#define OSDS 6
#define SLOW_OSD 2
#define REQUESTS 1500 /* in each half of a test */
#define REQUEST_INTERVAL_US 4000

static const char *const hosts[OSDS] = { "a", "a", "b<i>%s\x1b", "b<i>%s\x1b", "c", "c" };

struct report_case {
	struct row_filter filter;
	uint64_t threshold_us;	    /* faster ops become summaries */
	const char *const *present; /* texts that show that the sections had something to count */
};

struct report_feed {
	const struct report_case *test;
	struct report *report;
	struct summarizer *summarizer;
	struct osd_tree tree;
};

static bool add_summary_row(void *context, const struct row *row, struct error *err)
{
	struct report_feed *feed = context;
	struct op_summary summary;

	assert_true(op_summary_read(row, &summary));
	return report_consumer(feed->report).summary(feed->report, &summary, err);
}

static void start_feed(struct report_feed *feed, const struct report_case *test)
{
	*feed = (struct report_feed){ .test = test };
	feed->report =
		report_create(&(struct report_settings){ &test->filter, 10, 10, &feed->tree });
	feed->summarizer = summarizer_create((struct row_sink){ add_summary_row, feed });
}

static void end_feed(struct report_feed *feed)
{
	summarizer_destroy(feed->summarizer);
	report_destroy(feed->report);
}

static void add_row(struct report_feed *feed, const struct row *row)
{
	struct error err = { 0 };

	if (row->values[COLUMN_LATENCY].u < feed->test->threshold_us)
		assert_true(summarizer_add(feed->summarizer, row, &err));
	else if (row_filter_accepts(&feed->test->filter, row))
		assert_true(report_consumer(feed->report).sink.write(feed->report, row, &err));
	else
		(report_consumer(feed->report).skip)(feed->report, row); /* cmocka has skip() */
}

static void place_row(struct row *row, uint64_t index, int osd, uint64_t latency_us)
{
	row->values[COLUMN_TIME] = value_uint(EXAMPLE_TIME_US + index * REQUEST_INTERVAL_US);
	row->values[COLUMN_FSID] = TEXT("5f1c0b2e");
	row->values[COLUMN_HOST] = value_string(hosts[osd]);
	row->values[COLUMN_PID] = value_int(100 + osd);
	row->values[COLUMN_OSD] = value_int(osd);
	row->values[COLUMN_LATENCY] = value_uint(latency_us);
}

static void add_op(struct report_feed *feed, struct row *row, uint64_t index, int osd,
		   uint64_t latency_us)
{
	place_row(row, index, osd, latency_us);
	row->values[COLUMN_CLIENT] = value_int(4000 + (int)(index / 400));
	row->values[COLUMN_INCARNATION] = value_int(0);
	row->values[COLUMN_TID] = value_uint(index);
	row->values[COLUMN_PG] = value_uint(pg_pack(1, (uint32_t)index % 30));
	row->values[COLUMN_RESULT] = value_int(index % 97 ? 0 : -5);
	if (index % 701 == 700) {
		row->values[COLUMN_STATE] = TEXT(STATE_IN_FLIGHT);
		row->values[COLUMN_LATENCY] = value_uint(2000000);
	}
	add_row(feed, row);
}

static uint64_t store_us(uint64_t index, int osd)
{
	return (osd == SLOW_OSD ? 30000 : 1000) + index * 37 % 200;
}

/* A write, as its client, its primary and one replica saw it. */
static void add_request(struct report_feed *feed, uint64_t index)
{
	int primary = (int)(index % OSDS), replica = (int)((index + 2 + index / OSDS % 3) % OSDS);
	uint64_t replica_us = store_us(index, replica) + 286, round_trip_us = replica_us + 100;
	uint64_t primary_us = max_u64(store_us(index, primary), round_trip_us) + 424;
	struct osd_example osd;
	struct example client;

	example_write(&client)->values[COLUMN_ATTEMPTS] = value_uint(index % 89 ? 1 : 2);
	add_op(feed, &client.row, index, primary, primary_us + 200);
	example_op_w(&osd)->values[COLUMN_PEERS].length = 0;
	example_add_peer(&osd, replica, value_uint(round_trip_us));
	example_set_stage(&osd, STAGE_STORE, value_uint(store_us(index, primary)));
	if (index % 50 == 0)
		example_add_delay(&osd, TEXT("waiting for rw locks"), value_uint(100));
	add_op(feed, &osd.row, index, primary, primary_us);
	example_subop_w(&osd)->values[COLUMN_PRIMARY] = value_int(primary);
	example_set_stage(&osd, STAGE_STORE, value_uint(store_us(index, replica)));
	add_op(feed, &osd.row, index, replica, replica_us);
}

static void add_scrub_and_exit(struct report_feed *feed, uint64_t index)
{
	struct row span = { .table = TABLE_SPAN }, exit = example_event();

	place_row(&span, index, 1, 300000);
	span.values[COLUMN_PROBE] = TEXT("scrub");
	span.values[COLUMN_STATE] = TEXT(STATE_DONE);
	span.values[COLUMN_TID] = ABSENT_VALUE;
	add_row(feed, &span);
	exit.values[COLUMN_TIME] = span.values[COLUMN_TIME];
	exit.values[COLUMN_EVENT] = TEXT("exit");
	exit.values[COLUMN_DETAIL] = TEXT("osd.9");
	assert_true(report_consumer(feed->report)
			    .sink.write(feed->report, &exit, &(struct error){ 0 }));
}

/* HALF is 0 or 1. */
static void add_half(struct report_feed *feed, uint64_t half)
{
	struct error err = { 0 };

	for (uint64_t i = half * REQUESTS; i < (half + 1) * REQUESTS; i++) {
		if (i % 500 == 100)
			add_scrub_and_exit(feed, i);
		add_request(feed, i);
	}
	assert_true(summarizer_flush(feed->summarizer, UINT64_MAX, &err));
}

/* The snapshot in all three formats. The caller frees it. */
static char *take_snapshot(const struct report_feed *feed)
{
	struct covered_period recorded = { .period = { EXAMPLE_TIME_US,
						       EXAMPLE_TIME_US + 60000000 } };
	const struct coverage coverage = { .periods = &recorded, .count = 1 };
	const struct trace_summary no_files = { 0 };
	const struct trace_problems problems = { .summary = &no_files };
	RELEASED_BY(document_release) struct document document = { 0 };
	RELEASED_BY(buffer_release) struct buffer out = { 0 };

	report_take_snapshot(feed->report,
			     &(struct report_traces){ &problems, .coverage = &coverage },
			     &document);
	report_append_brief_text(&out, &document);
	report_append_text(&out, &document);
	report_append_json(&out, &document);
	report_append_html(&out, &document);
	return memory_strdup(buffer_string(&out));
}

static void assert_same_snapshots(const struct report_feed *actual,
				  const struct report_feed *expected)
{
	SCOPED_FREE char *actual_text = take_snapshot(actual);
	SCOPED_FREE char *expected_text = take_snapshot(expected);

	for (const char *const *text = expected->test->present; *text; text++)
		assert_text_has(expected_text, *text);
	assert_string_equal(actual_text, expected_text);
}

static void a_snapshot_changes_no_later_snapshot(void **state)
{
	RELEASED_BY(end_feed) struct report_feed watched;
	RELEASED_BY(end_feed) struct report_feed unwatched;

	start_feed(&watched, *state);
	start_feed(&unwatched, *state);
	for (uint64_t half = 0; half < 2; half++) {
		add_half(&watched, half);
		add_half(&unwatched, half);
		free(take_snapshot(&watched));
		report_flush(watched.report);
		report_flush(unwatched.report);
		free(take_snapshot(&watched));
	}
	assert_same_snapshots(&watched, &unwatched);
}

static void check_reset(const struct report_case *test, bool flushes_first)
{
	RELEASED_BY(end_feed) struct report_feed reused;
	RELEASED_BY(end_feed) struct report_feed fresh;

	start_feed(&reused, test);
	start_feed(&fresh, test);
	add_half(&reused, 0);
	if (flushes_first)
		report_flush(reused.report);
	report_reset(reused.report);
	add_half(&reused, 1);
	add_half(&fresh, 1);
	report_flush(reused.report);
	report_flush(fresh.report);
	assert_same_snapshots(&reused, &fresh);
}

static void a_reset_report_equals_a_fresh_report_of_the_later_rows(void **state)
{
	check_reset(*state, true);
	check_reset(*state, false);
}

static void a_host_name_stays_text_in_every_format(void **state)
{
	RELEASED_BY(end_feed) struct report_feed feed;
	SCOPED_FREE char *text = NULL;

	start_feed(&feed, *state);
	add_half(&feed, 0);
	report_flush(feed.report);
	text = take_snapshot(&feed);
	assert_text_has(text, "! osd.2 on b<i>%25s%1B is slow");
	assert_text_has(text, "\"headline\":\"osd.2 on b<i>%25s%1B is slow");
	assert_text_has(text, "<h3>osd.2 on b&#60;i&#62;%25s%1B is slow");
	assert_null(strchr(text, '\x1b'));
}

int main(void)
{
	static const char *const of_any_case[] = {
		"\"suspect_osd\"",     "\"stuck\",", "\"osd_exit\"", "\"errors\",",
		"== Stages of writes", "== Delays",  "== Spans",     "== Latency of",
		"heat-map\"><h2>",     NULL
	};
	static const char *const of_rows[] = { "\"suspect_osd\"",
					       "\"leg\":", "\"work\":", "\"image\":", NULL };
	struct report_case rows = { .present = of_rows };
	struct report_case summaries = { .threshold_us = 5000, .present = of_any_case };
	struct report_case filtered = { .filter.min_latency_us = 5000, .present = of_any_case };
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_prestate(a_snapshot_changes_no_later_snapshot, &rows),
		cmocka_unit_test_prestate(a_snapshot_changes_no_later_snapshot, &summaries),
		cmocka_unit_test_prestate(a_snapshot_changes_no_later_snapshot, &filtered),
		cmocka_unit_test_prestate(a_reset_report_equals_a_fresh_report_of_the_later_rows,
					  &rows),
		cmocka_unit_test_prestate(a_reset_report_equals_a_fresh_report_of_the_later_rows,
					  &summaries),
		cmocka_unit_test_prestate(a_reset_report_equals_a_fresh_report_of_the_later_rows,
					  &filtered),
		cmocka_unit_test_prestate(a_host_name_stays_text_in_every_format, &rows),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
