#include "tests/unit/rig.h"

#include "schema/profile/profile_load.h"
#include "schema/row/fields.h"
#include "tests/unit/assert_value.h"
#include "tracer/format/field_format.h"

#define SITES "function: f, sites: [{offset: 0, bytes: aa}]"
#define ID "id: [u64, a], name: {kind: cstring, data: [ptr, a], max: 64}"

static const char profile_text[] =
	"{format: " PROFILE_FORMAT ", build_id: ab, architecture: x86_64, file: f, probes: ["
	"{name: begin, " SITES ", fields: {" ID ", pool: [s64, a], result: [s32, a]}},"
	"{name: finish, " SITES ", fields: {" ID ", result: [s32, a], result_at_end: [u8, a]}},"
	"{name: reset, " SITES ", fields: {pool: [u64, a]}},"
	"{name: reply, " SITES ", fields: {result: [u32, a], pool: [u64, a], seed: [u32, a],"
	"entity: [u8, a], mds_op: [u32, a], fsid: {data: [ptr, a], count: 16, max: 16}}},"
	"{name: tick, " SITES "}], spans: ["
	"{name: job, start: begin, end: finish, cancel: reset, key: [id, name]},"
	"{name: period, start: tick, end: tick, lone_ends: false}]}";

static int set_up(void **state)
{
	struct rig *rig = *state = rig_create("client.start", 1 << 20);
	struct error err;

	profile_destroy(rig->profile);
	rig->profile = profile_parse(profile_text, strlen(profile_text), "test", &err);
	if (!rig->profile)
		fail_msg("%s", err.message);
	rig_restart(rig);
	return 0;
}

static int tear_down(void **state)
{
	rig_destroy(*state);
	return 0;
}

static struct draft draft_of(struct rig *rig, const char *probe, uint64_t ms, uint64_t id)
{
	struct draft draft = rig_draft(rig, probe, ms * MS, (uint32_t)ms);

	*rig_field(rig, &draft, "id") = value_uint(id);
	*rig_field(rig, &draft, "name") = value_string("a name of some length");
	*rig_field(rig, &draft, "result") = value_int(-(int64_t)ms);
	if (!strcmp(probe, "begin"))
		*rig_field(rig, &draft, "pool") = value_int((int64_t)id / 10);
	return draft;
}

static void hit(struct rig *rig, const char *probe, uint64_t ms, uint64_t id)
{
	struct draft draft = draft_of(rig, probe, ms, id);

	rig_feed(rig, &draft);
}

/* LATENCY_MS is -1 for an unknown one. */
static void assert_span(const struct rig *rig, size_t index, const char *state, int latency_ms)
{
	const struct value *values;

	assert_true(index < rig->row_count);
	values = rig->rows[index]->values;
	assert_int_equal(rig->rows[index]->table, TABLE_SPAN);
	assert_bytes(values[COLUMN_STATE], KNOWN, state);
	if (latency_ms < 0)
		assert_state(values[COLUMN_LATENCY], UNKNOWN);
	else
		assert_number(values[COLUMN_LATENCY], 1000 * latency_ms);
}

static void the_key_pairs_them_and_no_field_is_lost(void **state)
{
	RELEASED_BY(buffer_release) struct buffer json = { 0 };
	struct rig *rig = *state;

	hit(rig, "begin", 1, 10);
	hit(rig, "begin", 2, 20);
	hit(rig, "finish", 5, 20);
	hit(rig, "finish", 9, 10);
	assert_int_equal(rig->row_count, 2);
	assert_span(rig, 0, STATE_DONE, 3);
	assert_span(rig, 1, STATE_DONE, 8);
	assert_number(rig->rows[1]->values[COLUMN_TIME], RIG_EPOCH_US + 1000);
	assert_number(rig->rows[1]->values[COLUMN_POOL], 1);
	assert_number(rig->rows[1]->values[COLUMN_RESULT], -9);
	fields_write_json(&(struct json_writer){ .out = &json },
			  &rig->rows[1]->values[COLUMN_FIELDS]);
	assert_string_equal(
		buffer_string(&json),
		"{\"id\":10,\"name\":\"a name of some length\",\"pool\":1,\"result\":-1,"
		"\"result_at_end_at_end\":-9,\"result_at_end\":null}");
}

static void every_part_of_the_key_and_the_process_must_agree(void **state)
{
	struct rig *rig = *state;
	struct draft renamed = draft_of(rig, "finish", 2, 10),
		     moved = draft_of(rig, "finish", 3, 10);
	struct draft cut = draft_of(rig, "finish", 4, 10), unread = draft_of(rig, "begin", 5, 10);

	hit(rig, "begin", 1, 10);
	*rig_field(rig, &renamed, "name") = value_string("a name of some lengtH");
	moved.hit.process++;
	rig_field(rig, &cut, "name")->state = VALUE_CUT;
	*rig_field(rig, &unread, "id") = UNKNOWN_VALUE;
	rig_feed(rig, &renamed);
	rig_feed(rig, &moved);
	rig_feed(rig, &cut);
	rig_feed(rig, &unread);
	hit(rig, "finish", 7, 10);
	for (size_t i = 0; i < 3; i++) {
		assert_span(rig, i, STATE_DONE, -1);
		assert_state(rig->rows[i]->values[COLUMN_TIME], UNKNOWN);
		assert_number(rig->rows[i]->values[COLUMN_SEEN_AT], RIG_EPOCH_US + 1000 * (i + 2));
	}
	assert_span(rig, 3, STATE_UNKNOWN_END, -1);
	assert_span(rig, 4, STATE_DONE, 6);
}

static void a_second_start_ends_the_first(void **state)
{
	struct rig *rig = *state;

	hit(rig, "begin", 1, 10);
	hit(rig, "begin", 4, 10);
	hit(rig, "finish", 6, 10);
	assert_span(rig, 0, STATE_UNKNOWN_END, -1);
	assert_span(rig, 1, STATE_DONE, 2);
}

static void no_latency_reaches_across_a_loss(void **state)
{
	struct rig *rig = *state;

	hit(rig, "begin", 1, 10);
	assembler_note_loss(rig->assembler, 0, 3 * MS, 8 * MS);
	hit(rig, "finish", 9, 10);
	assert_span(rig, 0, STATE_UNKNOWN_END, 2);
	assert_span(rig, 1, STATE_DONE, -1);
}

static void a_long_one_is_written_while_it_lasts(void **state)
{
	struct rig *rig = *state;
	struct error err;

	hit(rig, "begin", 1, 10);
	hit(rig, "begin", 2, 20);
	assert_true(assembler_tick(rig->assembler, 1501 * MS, &err));
	hit(rig, "finish", 1801, 10);
	assert_true(assembler_end_process(rig->assembler, RIG_PID, 1902 * MS, &err));
	assert_span(rig, 0, STATE_IN_FLIGHT, 1500);
	assert_span(rig, 2, STATE_DONE, 1800);
	assert_span(rig, 3, STATE_UNKNOWN_END, 1900);
	assert_number(rig->rows[2]->values[COLUMN_SERIAL], rig->rows[0]->values[COLUMN_SERIAL].i);
	assert_number(rig->rows[3]->values[COLUMN_SERIAL], rig->rows[1]->values[COLUMN_SERIAL].i);
}

static void a_cancel_ends_those_that_agree_with_it(void **state)
{
	struct rig *rig = *state;
	struct draft reset = rig_draft(rig, "reset", 9 * MS, 1),
		     vague = draft_of(rig, "begin", 4, 30);

	hit(rig, "begin", 1, 10);
	hit(rig, "begin", 2, 20);
	hit(rig, "begin", 3, 11);
	*rig_field(rig, &vague, "pool") = UNKNOWN_VALUE;
	rig_feed(rig, &vague);
	*rig_field(rig, &reset, "pool") = value_uint(1);
	rig_feed(rig, &reset);
	hit(rig, "finish", 12, 20);
	assert_int_equal(rig->row_count, 4);
	assert_span(rig, 0, STATE_DROPPED, 8);
	assert_bytes(rig->rows[0]->values[COLUMN_END], KNOWN, "reset");
	assert_span(rig, 1, STATE_DROPPED, 6);
	assert_span(rig, 2, STATE_UNKNOWN_END, -1);
	assert_span(rig, 3, STATE_DONE, 10);
}

static void one_probe_can_time_the_gaps_on_each_thread(void **state)
{
	static const uint32_t threads[] = { 7, 8, 7, 7, 8 };
	struct rig *rig = *state;

	for (size_t i = 0; i < ARRAY_SIZE(threads); i++) {
		struct draft tick = rig_draft(rig, "tick", (i + 1) * MS, threads[i]);

		rig_feed(rig, &tick);
	}
	assert_int_equal(rig->row_count, 3);
	assert_span(rig, 0, STATE_DONE, 2);
	assert_span(rig, 1, STATE_DONE, 1);
	assert_span(rig, 2, STATE_DONE, 3);
}

static void starts_that_never_end_take_bounded_memory(void **state)
{
	struct rig *rig = *state;
	const uint64_t count = 3000;
	size_t given_up;

	for (uint64_t i = 1; i <= count; i++)
		hit(rig, "begin", i, i);
	assert_in_range(rig->row_count, count / 2, count - 100);
	assert_bytes(rig->rows[0]->values[COLUMN_STATE], KNOWN, STATE_UNKNOWN_END);
	given_up = rig->row_count;
	rig_forget_rows(rig);
	hit(rig, "finish", count + 1, 1);
	hit(rig, "finish", count + 2, count);
	hit(rig, "finish", count + 3, count / 2);
	assert_span(rig, 0, STATE_DONE, count);
	assert_span(rig, 1, STATE_DONE, 2);
	assert_span(rig, 2, STATE_DONE, -1);
	assert_int_equal(assembler_overflows(rig->assembler, OVERFLOW_SPAN), given_up);
}

static void fields_of_known_names_fill_columns(void **state)
{
	static const char fsid[] = "61626364-6566-6768-696a-6b6c6d6e6f70";
	RELEASED_BY(buffer_release) struct buffer json = { 0 };
	struct rig *rig = *state;
	struct draft reply = rig_draft(rig, "reply", MS, 1);
	const struct value *values;

	*rig_field(rig, &reply, "result") = value_uint(0xfffffffe);
	*rig_field(rig, &reply, "pool") = value_uint(2);
	*rig_field(rig, &reply, "seed") = value_uint(0x1f);
	*rig_field(rig, &reply, "entity") = value_uint(8);
	*rig_field(rig, &reply, "mds_op") = value_uint(0x1220);
	*rig_field(rig, &reply, "fsid") = value_string("abcdefghijklmnop");
	reply.hit.osd = value_int(3);
	rig_feed(rig, &reply);
	values = rig->rows[0]->values;
	assert_number(values[COLUMN_RESULT], -2);
	assert_number(values[COLUMN_PG], pg_pack(2, 0x1f));
	assert_number(values[COLUMN_OSD], 3);
	assert_bytes(values[COLUMN_ENTITY], KNOWN, "client");
	assert_bytes(values[COLUMN_OP], KNOWN, "mkdir");
	assert_bytes(values[COLUMN_FSID], KNOWN, fsid);
	assert_state(values[COLUMN_TID], ABSENT);
	fields_write_json(&(struct json_writer){ .out = &json }, &values[COLUMN_FIELDS]);
	assert_text_has(buffer_string(&json), fsid);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(the_key_pairs_them_and_no_field_is_lost),
		TEST(every_part_of_the_key_and_the_process_must_agree),
		TEST(fields_of_known_names_fill_columns),
		TEST(a_second_start_ends_the_first),
		TEST(no_latency_reaches_across_a_loss),
		TEST(a_long_one_is_written_while_it_lasts),
		TEST(a_cancel_ends_those_that_agree_with_it),
		TEST(one_probe_can_time_the_gaps_on_each_thread),
		TEST(starts_that_never_end_take_bounded_memory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
