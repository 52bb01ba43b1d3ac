/* The table of `osdtrace -s`, from rows to text. */
#include "tests/unit/assert_text.h"
#include "tests/unit/example_osd_rows.h"
#include "tests/unit/printed.h"

#define HEADER " osd  op     size            count   mean_us    p50_us    p99_us    max_us"
#define ONE_READ "   1  read   [4K,8K)             1       380       380       380       380"

static struct printed *start(void **state)
{
	return printed_start(state, (struct print_options){ .format = PRINT_SIZE_SUMMARY });
}

static void add_with(struct printed *printed, struct row *row, enum column_id column,
		     struct value value)
{
	row->values[column] = value;
	printed_add(printed, row);
}

static void there_is_a_line_for_each_osd_direction_and_band(void **state)
{
	struct printed *printed = start(state);
	struct osd_example example;

	add_with(printed, example_op_r(&example), COLUMN_OSD, UNKNOWN_VALUE);
	add_with(printed, example_op_r(&example), COLUMN_OSD, value_int(10));
	for (uint64_t latency_us = 1; latency_us < 100; latency_us++)
		add_with(printed, example_op_w(&example), COLUMN_LATENCY, value_uint(latency_us));
	add_with(printed, example_op_w(&example), COLUMN_LATENCY, value_uint(95050));
	add_with(printed, example_op_r(&example), COLUMN_RESULT, value_int(-2));
	add_with(printed, example_op_r(&example), COLUMN_SIZE, value_uint(0));
	assert_string_equal(
		printed_finish(printed), HEADER
		"\n"
		"   1  read   0                   1       380       380       380       380\n"
		"   1  read   [4K,8K)             1       380       380       380       380\n"
		"   1  write  (0,4K)            100      1000        50        99     95050\n"
		"  10  read   [4K,8K)             1       380       380       380       380\n"
		"   -  read   [4K,8K)             1       380       380       380       380\n");
	assert_int_equal(printed->listing.length, 0);
}

static void check_band(void **state, struct value size, const char *band)
{
	struct printed *printed = start(state);
	struct osd_example example;

	add_with(printed, example_op_r(&example), COLUMN_SIZE, size);
	assert_text_has(printed_finish(printed), band);
}

static void bands_hold_what_their_names_say(void **state)
{
	static const char *const bands[] = {
		"(0,4K)",      "[4K,8K)",     "[8K,16K)",  "[16K,32K)", "[32K,64K)", "[64K,128K)",
		"[128K,256K)", "[256K,512K)", "[512K,1M)", "[1M,2M)",	"[2M,4M)",   ">=4M",
	};

	for (size_t i = 1; i < ARRAY_SIZE(bands); i++) {
		check_band(state, value_uint((2048u << i) - 1), bands[i - 1]);
		check_band(state, value_uint(2048u << i), bands[i]);
	}
	check_band(state, value_uint(1), "(0,4K)");
	check_band(state, value_uint(UINT64_MAX), ">=4M");
	check_band(state, UNKNOWN_VALUE, " read   - ");
}

static void osds_of_two_clusters_stay_apart(void **state)
{
	struct printed *printed = start(state);
	struct osd_example example;

	printed_add(printed, example_op_r(&example));
	add_with(printed, &example.row, COLUMN_FSID, TEXT("5f1c0b2f"));
	add_with(printed, &example.row, COLUMN_FSID, UNKNOWN_VALUE);
	assert_string_equal(printed_finish(printed),
			    HEADER "  fsid\n" ONE_READ "  5f1c0b2e\n" ONE_READ
				   "  5f1c0b2f\n" ONE_READ "  -\n");
}

static void what_is_left_out_is_counted(void **state)
{
	struct printed *printed = start(state);
	struct osd_example example;

	printed_add(printed, example_subop_w(&example));
	add_with(printed, example_op_r(&example), COLUMN_KIND, TEXT(KIND_SUB_READ));
	add_with(printed, example_op_r(&example), COLUMN_STATE, TEXT(STATE_DROPPED));
	add_with(printed, example_op_r(&example), COLUMN_KIND, UNKNOWN_VALUE);
	add_with(printed, example_op_r(&example), COLUMN_LATENCY, UNKNOWN_VALUE);
	add_with(printed, example_op_w(&example), COLUMN_LATENCY, UNKNOWN_VALUE);
	assert_string_equal(printed_finish(printed), "");
	assert_string_equal(printed->listing.bytes,
			    "cephtrace: the summary leaves out 6 finished ops: "
			    "2 at a replica or shard, 1 dropped without a reply, "
			    "3 of unknown latency or kind\n");
}

static void an_op_counts_once_and_only_when_it_has_finished(void **state)
{
	struct printed *printed = start(state);
	struct osd_example example;

	example_op_r(&example)->values[COLUMN_STATE] = TEXT(STATE_IN_FLIGHT);
	add_with(printed, &example.row, COLUMN_SERIAL, value_uint(1));
	add_with(printed, &example.row, COLUMN_SERIAL, value_uint(2));
	add_with(printed, &example.row, COLUMN_SERIAL, value_uint(2));
	add_with(printed, example_op_r(&example), COLUMN_SERIAL, value_uint(1));
	assert_string_equal(printed_finish(printed), HEADER "\n" ONE_READ "\n");
	assert_text_has(printed->listing.bytes, " 1 op had not finished");
}

static void timers_are_still_printed(void **state)
{
	struct printed *printed = start(state);
	struct row timer = example_timer();

	printed_add(printed, &timer);
	assert_string_equal(printed_finish(printed), "osd 1 bluestore kv_commit lat 212 us\n");
	assert_int_equal(printed->listing.length, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		printed_test(there_is_a_line_for_each_osd_direction_and_band),
		printed_test(bands_hold_what_their_names_say),
		printed_test(osds_of_two_clusters_stay_apart),
		printed_test(what_is_left_out_is_counted),
		printed_test(an_op_counts_once_and_only_when_it_has_finished),
		printed_test(timers_are_still_printed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
