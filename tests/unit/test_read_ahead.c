/* Reading ahead on a second thread gives the same results as the reader alone. */
#include <sched.h>

#include "tests/unit/memory_trace.h"
#include "tests/unit/random_rows.h"
#include "tracer/input/read_ahead.h"
#include "tracer/store/codec/chunk_header.h"

/* Enough to go round the queue several times. */
#define ROW_COUNT 6000
#define ROWS_PER_FLUSH 2500

static void write_random_rows(struct trace_writer *writer, uint64_t first_us)
{
	struct dice dice = { .style = 1 };

	for (uint64_t i = 1; i <= ROW_COUNT; i++) {
		struct row row = random_row(&dice, first_us + i);

		write_row(writer, &row);
		arena_reset(&dice.arena);
		if (i % ROWS_PER_FLUSH == 0)
			flush_at(writer, first_us + i);
	}
	arena_release(&dice.arena);
}

static int make_trace(void **state)
{
	struct memory_file *file = NEW(struct memory_file);
	struct trace_writer *writer;

	*file = memory_file_create("", 0);
	writer = writer_to(file);
	write_random_rows(writer, EXAMPLE_TIME_US);
	finish_at(writer, EXAMPLE_TIME_US + ROW_COUNT);
	*state = file;
	return 0;
}

static int remove_trace(void **state)
{
	memory_file_close(*state);
	free(*state);
	return 0;
}

/* Returns the last result. */
static enum read_result assert_same_results(const struct memory_file *file, bool follow,
					    size_t row_count)
{
	SCOPED(trace_reader)
	plain = reader_of(file, (struct trace_read_options){ .follow = follow });
	SCOPED(trace_reader)
	reader = reader_of(file, (struct trace_read_options){ .follow = follow });
	SCOPED(read_ahead) ahead = read_ahead_create(reader);
	struct error expected_err = { 0 }, err = { 0 };
	enum read_result result;

	do {
		const struct row *expected, *row;

		result = trace_reader_next(plain, &expected, &expected_err);
		assert_int_equal(read_ahead_next(ahead, &row, &err), result);
		assert_true(read_ahead_progress(ahead) <= 100);
		if (result == READ_ROW) {
			assert_same_row(expected, row);
			row_count--;
		} else {
			assert_int_equal(trace_reader_awaits(reader), trace_reader_awaits(plain));
			assert_int_equal(read_completely(reader), read_completely(plain));
		}
	} while (result == READ_ROW || result == READ_PAUSE);
	assert_string_equal(err.message, expected_err.message);
	assert_int_equal(row_count, 0);
	return result;
}

static void a_file_gives_the_same_rows(void **state)
{
	assert_int_equal(assert_same_results(*state, false, ROW_COUNT), READ_END);
}

static void a_stream_gives_the_same_rows_and_pauses(void **state)
{
	assert_int_equal(assert_same_results(*state, true, ROW_COUNT), READ_END);
}

static void one_cpu_gives_the_same_rows(void **state)
{
	cpu_set_t all, one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	assert_int_equal(sched_getaffinity(0, sizeof(all), &all), 0);
	assert_int_equal(sched_setaffinity(0, sizeof(one), &one), 0);
	assert_int_equal(assert_same_results(*state, false, ROW_COUNT), READ_END);
	assert_int_equal(sched_setaffinity(0, sizeof(all), &all), 0);
}

static void a_failure_comes_after_the_rows_before_it(void **state)
{
	RELEASED_BY(buffer_release) struct buffer bytes = memory_file_contents(*state);
	RELEASED_BY(memory_file_close) struct memory_file file;

	chunk_header_append(&bytes, &(struct chunk_header){ .version = TRACE_FORMAT_VERSION + 1 });
	file = memory_file_create(bytes.bytes, bytes.length);
	assert_int_equal(assert_same_results(&file, true, ROW_COUNT), READ_FAILED);
}

static void rows_with_long_lists_end_a_batch_early(void **state)
{
	static struct value ops[LIST_MAX_RECORDS][OP_MEMBER_COUNT];
	RELEASED_BY(memory_file_close) struct memory_file file = memory_file_create("", 0);
	struct trace_writer *writer = writer_to(&file);

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(ops); i++)
		ops[i][OP_OFFSET] = value_uint(i);
	for (size_t i = 0; i < 40; i++) {
		struct row row = { .table = TABLE_CLIENT_OP };

		row.values[COLUMN_TIME] = value_uint(EXAMPLE_TIME_US + i);
		row.values[COLUMN_OPS] = value_list(ops[0], ARRAY_SIZE(ops) - i);
		write_row(writer, &row);
	}
	finish_at(writer, EXAMPLE_TIME_US + 40);
	assert_int_equal(assert_same_results(&file, false, 40), READ_END);
}

static void the_caller_may_stop_at_any_row(void **state)
{
	for (size_t stop = 0; stop < ROW_COUNT; stop = 3 * stop + 1) {
		SCOPED(trace_reader) reader = reader_of(*state, (struct trace_read_options){ 0 });
		SCOPED(read_ahead) ahead = read_ahead_create(reader);
		const struct row *row;
		struct error err;

		for (size_t i = 0; i < stop; i++)
			assert_int_equal(read_ahead_next(ahead, &row, &err), READ_ROW);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_gives_the_same_rows),
		cmocka_unit_test(a_stream_gives_the_same_rows_and_pauses),
		cmocka_unit_test(one_cpu_gives_the_same_rows),
		cmocka_unit_test(a_failure_comes_after_the_rows_before_it),
		cmocka_unit_test(rows_with_long_lists_end_a_batch_early),
		cmocka_unit_test(the_caller_may_stop_at_any_row),
	};

	return cmocka_run_group_tests(tests, make_trace, remove_trace);
}
