/* What is written is what is read: every value, in order of time, each op once. */
#include "tests/unit/memory_trace.h"
#include "tests/unit/random_rows.h"
#include "tracer/store/codec/chunk_header.h"
#include "tracer/store/codec/column_reader.h"
#include "tracer/store/codec/column_writer.h"

#define START_US EXAMPLE_TIME_US
#define SECOND_US 1000000ull

static const struct trace_read_options everything = { 0 };

/* Mostly near where they belong, as ops end; a few come very late. */
static size_t *completion_order(struct dice *dice, size_t count)
{
	size_t *order = arena_alloc(&dice->arena, count, sizeof(*order));

	for (size_t i = 0; i < count; i++) {
		size_t other =
			i - dice_roll(dice, dice_roll(dice, 50) ? min_u64(i + 1, 20) : i + 1);

		order[i] = order[other];
		order[other] = i;
	}
	return order;
}

/* The file ends after the range begins, so an op in flight lasts into it. */
static bool lasts_until(const struct row *row, uint64_t since_us)
{
	const struct value *latency =
		&row->values[row->table == TABLE_HOST_SAMPLE ? COLUMN_PERIOD : COLUMN_LATENCY];

	return value_is_text(&row->values[COLUMN_STATE], STATE_IN_FLIGHT) ||
	       (value_present(latency) && latency->u > since_us - row_time_us(row));
}

static void check_range(const struct memory_file *file, const struct row *rows, size_t first,
			size_t end, struct trace_read_options options)
{
	SCOPED(trace_reader) reader = reader_of(file, options);

	for (size_t i = 0; i < end; i++) {
		const struct row *row;

		if (i < first && !lasts_until(&rows[i], options.since_us))
			continue;
		row = read_row(reader);
		assert_non_null(row);
		assert_same_row(&rows[i], row);
	}
	assert_null(read_row(reader));
	assert_true(read_completely(reader));
}

static void random_rows_come_back_sorted(void **state)
{
	(void)state;
	for (uint64_t seed = 1; seed <= 200; seed++) {
		struct dice dice = { .state = seed << 32, .style = seed };
		size_t count = 1 + dice_roll(&dice, seed % 50 ? 700 : 30000);
		struct row *rows = arena_alloc(&dice.arena, count, sizeof(*rows));
		const size_t *order = completion_order(&dice, count);
		RELEASED_BY(memory_file_close) struct memory_file file = memory_file_create("", 0);
		struct trace_writer *writer = writer_to(&file);
		size_t end = dice_roll(&dice, count), first = dice_roll(&dice, end + 1);
		uint64_t time_us = START_US;

		for (size_t i = 0; i < count; i++)
			rows[i] = random_row(&dice, time_us += 1 + dice_roll(&dice, 20000));
		for (size_t i = 0; i < count; i++) {
			write_row(writer, &rows[order[i]]);
			if (seed % 2 && !dice_roll(&dice, 100))
				flush_at(writer, row_time_us(&rows[i]));
		}
		finish_at(writer, time_us);
		check_range(&file, rows, 0, count, everything);
		check_range(&file, rows, first, end,
			    (struct trace_read_options){ .since_us = row_time_us(&rows[first]),
							 .until_us = row_time_us(&rows[end]) });
		arena_release(&dice.arena);
	}
}

/* No table has these types yet. */
static void a_map_of_floats_comes_back(void **state)
{
	static const struct column members[] = { { .name = "k", .type = TYPE_TEXT },
						 { .name = "v", .type = TYPE_FLOAT } };
	static const struct column map = { .name = "m",
					   .type = TYPE_MAP,
					   .members = members,
					   .member_count = ARRAY_SIZE(members) };
	static const char declaration[] = "\1m\11\10\1k\5\0\1v\4\0";

	(void)state;
	for (uint64_t seed = 1; seed <= 50; seed++) {
		struct dice dice = { .style = seed };
		struct column_budget budget = { .text_bytes_left = SIZE_MAX };
		struct chunk_memory memory = { { 0 }, 0, UINT32_MAX, UINT32_MAX, UINT32_MAX };
		RELEASED_BY(payload_release) struct payload payload = { 0 };
		RELEASED_BY(column_writer_release) struct column_writer writer;
		struct column_reader reader = { 0 };
		struct value values[100], value;
		uint32_t order[ARRAY_SIZE(values)];
		struct cursor data;

		column_writer_init(&writer, &map);
		for (uint32_t i = 0; i < ARRAY_SIZE(values); i++) {
			values[i] = random_value(&dice, &map);
			column_writer_add(&writer, &values[i], &budget);
			order[i] = ARRAY_SIZE(values) - 1 - i;
		}
		column_writer_append(&writer, order, ARRAY_SIZE(values), &payload, &dice.arena);
		data = cursor_over(payload.plain.bytes, payload.plain.length);
		assert_true(column_readers_open(&reader, &map, 1, ALL_COLUMNS,
						cursor_over(BYTES(declaration)), &data, 1,
						&memory));
		for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
			assert_true(column_reader_next(&reader, &value, &memory));
			assert_same_value(&map, &values[order[i]], &value);
		}
		arena_release(&memory.arena);
		arena_release(&dice.arena);
	}
}

static struct row op_at(uint64_t time_us, uint64_t tid)
{
	struct row row = { .table = TABLE_CLIENT_OP };

	row.values[COLUMN_TIME] = value_uint(time_us);
	row.values[COLUMN_TID] = value_uint(tid);
	return row;
}

static void huge_values_are_cut_and_fill_several_chunks(void **state)
{
	const size_t count = 2 * CHUNK_MAX_PLAIN_BYTES / TEXT_MAX_BYTES;
	RELEASED_BY(memory_file_close) struct memory_file file = memory_file_create("", 0);
	SCOPED_FREE char *name = memory_alloc(TEXT_MAX_BYTES + 1, 1);
	SCOPED_FREE struct value *osds = memory_alloc(LIST_MAX_RECORDS + 1, sizeof(*osds));
	struct trace_writer *writer = writer_to(&file);
	SCOPED(trace_reader) reader = NULL;

	(void)state;
	for (size_t i = 0; i < count; i++) {
		struct row row = op_at(START_US + i, i);

		memcpy(name, &i, sizeof(i));
		row.values[COLUMN_OBJECT] = value_text(name, TEXT_MAX_BYTES + i % 2);
		row.values[COLUMN_ACTING] = value_list(osds, LIST_MAX_RECORDS + i % 2);
		write_row(writer, &row);
	}
	finish_at(writer, START_US);
	reader = reader_of(&file, everything);
	for (size_t i = 0; i < count; i++) {
		const struct value *values = read_row(reader)->values;

		assert_memory_equal(values[COLUMN_OBJECT].text, &i, sizeof(i));
		assert_int_equal(values[COLUMN_OBJECT].length, TEXT_MAX_BYTES);
		assert_int_equal(values[COLUMN_OBJECT].state, i % 2 ? VALUE_CUT : VALUE_KNOWN);
		assert_int_equal(values[COLUMN_ACTING].length, LIST_MAX_RECORDS);
		assert_int_equal(values[COLUMN_ACTING].state, i % 2 ? VALUE_CUT : VALUE_KNOWN);
	}
	assert_null(read_row(reader));
}

static void names_with_one_checksum_stay_apart(void **state)
{
	static const char *const names[] = { "declinate", "macallums" };
	RELEASED_BY(memory_file_close) struct memory_file file = memory_file_create("", 0);
	struct trace_writer *writer = writer_to(&file);
	struct row rows[4];

	(void)state;
	assert_int_equal(trace_checksum(names[0], 9), trace_checksum(names[1], 9));
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		rows[i] = op_at(START_US + i, i);
		rows[i].values[COLUMN_OBJECT] = value_string(names[i % 2]);
		write_row(writer, &rows[i]);
	}
	finish_at(writer, START_US);
	check_range(&file, rows, 0, ARRAY_SIZE(rows), everything);
}

static void rows_at_the_ends_of_time_are_kept(void **state)
{
	RELEASED_BY(memory_file_close) struct memory_file file = memory_file_create("", 0);
	struct trace_writer *writer = writer_to(&file);
	struct row rows[] = { op_at(0, 1), op_at(START_US, 2), op_at(UINT64_MAX, 3) };

	(void)state;
	rows[0].values[COLUMN_TIME] = UNKNOWN_VALUE;
	rows[0].values[COLUMN_SEEN_AT].u = START_US + 1;
	for (size_t i = ARRAY_SIZE(rows); i--;)
		write_row(writer, &rows[i]);
	finish_at(writer, START_US);
	check_range(&file, rows, 0, ARRAY_SIZE(rows), everything);
}

#define SLOW_OPS 300

/* Each op is written a few times, its start wavering, and `attempts` counts how often. */
static void write_slow_ops(const struct memory_file *file, uint64_t *attempts)
{
	struct trace_writer *writer = writer_to(file);
	struct dice dice = { 0 };

	for (size_t i = 0; i < 4 * SLOW_OPS; i++) {
		uint64_t tid = i < SLOW_OPS ? i : dice_roll(&dice, SLOW_OPS);
		struct row row = op_at(START_US + 10 * tid + dice_roll(&dice, 10), tid);

		row.values[COLUMN_SERIAL] = value_uint(tid * tid);
		row.values[COLUMN_ATTEMPTS] = value_uint(++attempts[tid]);
		write_row(writer, &row);
		if (!dice_roll(&dice, 100))
			flush_at(writer, START_US + i * SECOND_US);
	}
	finish_at(writer, START_US);
}

static void check_last_rows(const struct memory_file *file, const uint64_t *attempts)
{
	SCOPED(trace_reader)
	reader = reader_of(file, (struct trace_read_options){ .each_op_once = true });

	for (uint64_t tid = 0; tid < SLOW_OPS; tid++) {
		const struct row *row = read_row(reader);

		assert_int_equal(row->values[COLUMN_TID].u, tid);
		assert_int_equal(row->values[COLUMN_ATTEMPTS].u, attempts[tid]);
	}
	assert_null(read_row(reader));
}

static void the_last_row_of_an_op_holds(void **state)
{
	RELEASED_BY(memory_file_close) struct memory_file file = memory_file_create("", 0);
	RELEASED_BY(buffer_release) struct buffer bytes = { 0 };
	RELEASED_BY(memory_file_close) struct memory_file pipe;
	uint64_t attempts[SLOW_OPS] = { 0 };

	(void)state;
	write_slow_ops(&file, attempts);
	check_last_rows(&file, attempts);
	bytes = memory_file_contents(&file);
	pipe = memory_pipe_create(bytes.bytes, bytes.length);
	check_last_rows(&pipe, attempts);
}

static void a_row_outside_the_range_replaces_one_inside(void **state)
{
	RELEASED_BY(memory_file_close) struct memory_file file = memory_file_create("", 0);
	struct trace_writer *writer = writer_to(&file);

	(void)state;
	for (uint64_t i = 0; i < 2; i++) {
		struct row row = op_at(START_US + i * SECOND_US, 1);

		row.values[COLUMN_SERIAL] = value_uint(1);
		write_row(writer, &row);
		flush_at(writer, START_US + 5 * SECOND_US);
	}
	finish_at(writer, START_US);
	check_range(&file, NULL, 0, 0, (struct trace_read_options){ .until_us = START_US + 1 });
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_rows_come_back_sorted),
		cmocka_unit_test(a_map_of_floats_comes_back),
		cmocka_unit_test(huge_values_are_cut_and_fill_several_chunks),
		cmocka_unit_test(names_with_one_checksum_stay_apart),
		cmocka_unit_test(rows_at_the_ends_of_time_are_kept),
		cmocka_unit_test(the_last_row_of_an_op_holds),
		cmocka_unit_test(a_row_outside_the_range_replaces_one_inside),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
