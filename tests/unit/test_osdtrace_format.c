/* How OSD ops and BlueStore's timers look as text. */
#include "tests/unit/assert_text.h"
#include "tests/unit/example_osd_rows.h"
#include "tests/unit/printed.h"

#define READ_LINE                                                                 \
	"osd 1 pg 1.1a op_r size 4096 client 4137 tid 5 object a osd_ops [read] " \
	"throttle_lat 2 recv_lat 15 dispatch_lat 13 queue_lat 79 osd_lat 35 "     \
	"bluestore_lat 231 op_lat 380"
#define WRITE_LINE                                                                   \
	"osd 1 pg 1.1a op_w size 77 client 4137 tid 6 object b osd_ops [writefull] " \
	"throttle_lat 2 recv_lat 15 dispatch_lat 13 queue_lat 79 osd_lat 315 "       \
	"peers [(0, 2833), (2, 3103)] bluestore_lat 1760 op_lat 3482"
#define SUBOP_LINE                                                                            \
	"osd 0 pg 1.1a subop_w size 771 client 4137 tid 6 object b txn_ops [write,setattrs] " \
	"throttle_lat 1 recv_lat 19 dispatch_lat 13 queue_lat 126 osd_lat 127 "               \
	"bluestore_lat 1915 subop_lat 2250"

static const char *text_of(void **state, const struct row *row)
{
	struct printed *printed = printed_start(state, (struct print_options){ .in_flight = true });

	printed_add(printed, row);
	return printed_finish(printed);
}

static void the_lines_are_the_classic_ones(void **state)
{
	struct osd_example example;
	struct row timer = example_timer();

	assert_string_equal(text_of(state, example_op_r(&example)), READ_LINE "\n");
	assert_string_equal(text_of(state, example_op_w(&example)), WRITE_LINE "\n");
	assert_string_equal(text_of(state, example_subop_w(&example)), SUBOP_LINE "\n");
	assert_string_equal(text_of(state, &timer), "osd 1 bluestore kv_commit lat 212 us\n");
}

static void a_shard_read_is_a_subop_with_osd_ops(void **state)
{
	struct osd_example example;
	struct value *values = example_op_r(&example)->values;

	values[COLUMN_KIND] = TEXT(KIND_SUB_READ);
	values[COLUMN_CLIENT] = values[COLUMN_TID] = UNKNOWN_VALUE;
	assert_text_has(text_of(state, &example.row),
			" subop_r size 4096 client - tid - object a osd_ops [read] ");
	assert_text_has(text_of(state, &example.row), " 35 bluestore_lat 231 subop_lat 380\n");
}

static void what_is_missing_keeps_its_column(void **state)
{
	struct osd_example example;

	assert_string_equal(text_of(state, &(struct row){ .table = TABLE_OSD_OP }),
			    "osd - pg - - size - client - tid - object - osd_ops - "
			    "throttle_lat - recv_lat - dispatch_lat - queue_lat - osd_lat - "
			    "bluestore_lat - op_lat - result -\n");
	assert_string_equal(text_of(state, &(struct row){ .table = TABLE_STORE_TIMER }),
			    "osd - bluestore - lat - us\n");
	example_op_r(&example)->values[COLUMN_STAGES].length--;
	example_set_stage(&example, STAGE_QUEUE, UNKNOWN_VALUE);
	example_set_stage(&example, STAGE_STORE_PREPARE, value_uint(9));
	assert_text_has(text_of(state, &example.row),
			" queue_lat - osd_lat 35 bluestore_lat - op_lat 380\n");
}

static const char *classic_text_of(void **state, const struct row *row)
{
	struct printed *printed =
		printed_start(state, (struct print_options){ .format = PRINT_OSDTRACE });

	printed_add(printed, row);
	return printed_finish(printed);
}

static void the_classic_tool_fills_every_column_and_names_the_unknown(void **state)
{
	struct osd_example example;
	struct value *values = example_op_w(&example)->values;

	assert_string_equal(classic_text_of(state, &example.row), WRITE_LINE "\n");
	values[COLUMN_SIZE] = values[COLUMN_OPS] = values[COLUMN_PEERS] = UNKNOWN_VALUE;
	example_set_stage(&example, STAGE_QUEUE, UNKNOWN_VALUE);
	assert_string_equal(classic_text_of(state, &example.row),
			    "osd 1 pg 1.1a op_w size 0 client 4137 tid 6 object b osd_ops [] "
			    "throttle_lat 2 recv_lat 15 dispatch_lat 13 queue_lat 0 osd_lat 315 "
			    "peers [] bluestore_lat 1760 op_lat 3482 "
			    "unknown [size,osd_ops,queue_lat,peers]\n");
	example_op_r(&example)->values[COLUMN_STAGES].length--;
	assert_text_has(classic_text_of(state, &example.row), " bluestore_lat 0 op_lat 380\n");
	example.row.values[COLUMN_LATENCY] = UNKNOWN_VALUE;
	assert_text_has(classic_text_of(state, &example.row), " op_lat -\n");
}

static void a_write_has_peers_however_many(void **state)
{
	struct osd_example example;
	struct value *peers = &example_op_w(&example)->values[COLUMN_PEERS];

	example_add_peer(&example, 7, UNKNOWN_VALUE);
	assert_text_has(text_of(state, &example.row), "(2, 3103), (7, -)] bluestore_lat ");
	*peers = cut_short(value_list(peers->items, 1));
	assert_text_has(text_of(state, &example.row), " peers [(0, 2833), %...] bluestore_lat ");
	*peers = value_list(NULL, 0);
	assert_text_has(text_of(state, &example.row), " 315 peers [] bluestore_lat ");
	*peers = UNKNOWN_VALUE;
	assert_text_has(text_of(state, &example.row), " peers - bluestore_lat 1760 op_lat 3482\n");
}

static void remarks_follow_the_last_classic_column(void **state)
{
	struct osd_example example;
	struct value *values = example_op_r(&example)->values;

	values[COLUMN_RESULT] = value_int(4096);
	assert_string_equal(text_of(state, &example.row), READ_LINE "\n");
	values[COLUMN_RESULT] = UNKNOWN_VALUE;
	assert_string_equal(text_of(state, &example.row), READ_LINE " result -\n");
	values[COLUMN_RESULT] = value_int(-2);
	values[COLUMN_STATE] = TEXT(STATE_DROPPED);
	example_add_peer(&example, 3, value_uint(120));
	example_add_delay(&example, TEXT("waiting for peered"), value_uint(923252));
	example_add_delay(&example, UNKNOWN_VALUE, UNKNOWN_VALUE);
	assert_string_equal(text_of(state, &example.row), READ_LINE
			    " peers [(3, 120)] delays [(waiting for peered, 923252), (-, -)]"
			    " result -2 state dropped error ENOENT\n");
}

static void an_open_op_is_listed_with_its_stage(void **state)
{
	struct printed *printed = printed_start(state, (struct print_options){ 0 });
	struct osd_example example;
	struct value *values = example_op_w(&example)->values;

	values[COLUMN_STATE] = TEXT(STATE_IN_FLIGHT);
	values[COLUMN_STAGE] = TEXT("waiting for rw locks");
	printed_add(printed, &example.row);
	assert_string_equal(printed_finish(printed), "");
	assert_text_has(printed->listing.bytes, "\n" WRITE_LINE " stage waiting for rw locks\n");
	values[COLUMN_STATE] = TEXT(STATE_UNKNOWN_END);
	values[COLUMN_STAGE] = UNKNOWN_VALUE;
	assert_string_equal(text_of(state, &example.row),
			    WRITE_LINE " state unknown_end stage -\n");
}

static void no_name_breaks_a_line_or_moves_a_column(void **state)
{
	struct osd_example example;
	struct value *values = example_subop_w(&example)->values;
	struct row timer = example_timer();
	const char *text;

	values[COLUMN_OBJECT] = TEXT("a b\n%\xff");
	example.ops[1][OP_NAME] = TEXT("call");
	example.ops[1][OP_CLASS] = TEXT("r d");
	example.ops[1][OP_METHOD] = TEXT("\x1b");
	values[COLUMN_OPS].state = VALUE_CUT;
	example_add_delay(&example, TEXT("a\nb"), value_uint(1));
	values[COLUMN_STATE] = TEXT(STATE_IN_FLIGHT);
	values[COLUMN_STAGE] = cut_short(TEXT("c\r"));
	text = text_of(state, &example.row);
	assert_text_has(text, " object a%20b%0A%25%FF txn_ops [write,call(r%20d.%1B),%...] thr");
	assert_text_has(text, " 2250 delays [(a%0Ab, 1)] stage c%0D%...\n");
	timer.values[COLUMN_TIMER] = TEXT("a b");
	assert_string_equal(text_of(state, &timer), "osd 1 bluestore a%20b lat 212 us\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		printed_test(the_lines_are_the_classic_ones),
		printed_test(a_shard_read_is_a_subop_with_osd_ops),
		printed_test(what_is_missing_keeps_its_column),
		printed_test(the_classic_tool_fills_every_column_and_names_the_unknown),
		printed_test(a_write_has_peers_however_many),
		printed_test(remarks_follow_the_last_classic_column),
		printed_test(an_open_op_is_listed_with_its_stage),
		printed_test(no_name_breaks_a_line_or_moves_a_column),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
