/* Each op comes once however many were open together, and a range has all that overlap it. */
#include "tests/unit/memory_trace.h"
#include "tests/unit/random_rows.h"
#include "tracer/store/read/serial_index.h"

#define START_US EXAMPLE_TIME_US
#define SECOND_US 1000000ull

/* Of the sanitizer. gcc has no header for it. */
size_t __sanitizer_get_current_allocated_bytes(void);

#define OPS 5000
#define ROWS (3 * OPS)

/* Returns how many passes an index of 64 slots needs for ops of which OPEN are open at a time. */
static unsigned check_index(size_t open)
{
	SCOPED(serial_index) index = serial_index_create(64);
	uint64_t serials[ROWS], current[OPS], next_serial = open;
	bool is_final[ROWS], is_replaced[ROWS] = { 0 };
	struct dice dice = { .state = open };
	unsigned passes = 0;

	for (size_t i = 0; i < open; i++)
		current[i] = i;
	for (size_t i = 0; i < ROWS; i++) {
		uint64_t *op = &current[dice_roll(&dice, open)];

		serials[i] = *op;
		is_final[i] = !dice_roll(&dice, 3);
		if (is_final[i])
			*op = next_serial++;
	}
	do {
		for (size_t i = 0; i < ROWS; i++) {
			struct row_place place = { i / 100, i % 100, is_final[i] }, replaced;

			if (serial_index_add(index, serials[i], place, &replaced))
				is_replaced[100 * replaced.chunk + replaced.row] = true;
		}
		passes++;
	} while (serial_index_next_pass(index));

	SCOPED_FREE bool *comes_later = memory_alloc(next_serial, sizeof(bool));

	for (size_t i = ROWS; i--;) {
		assert_int_equal(is_replaced[i], comes_later[serials[i]]);
		comes_later[serials[i]] = true;
	}
	return passes;
}

static void the_index_is_exact_and_needs_more_passes_only_for_many_open_ops(void **state)
{
	(void)state;
	assert_int_equal(check_index(1), 1);
	assert_int_equal(check_index(40), 1);
	assert_in_range(check_index(100), 2, 5);
	assert_in_range(check_index(OPS), 50, 200);
}

static void write_op(struct trace_writer *writer, uint64_t tid, uint64_t time_us, const char *state)
{
	struct row row = { .table = TABLE_CLIENT_OP };

	row.values[COLUMN_TIME] = value_uint(time_us);
	row.values[COLUMN_TID] = value_uint(tid);
	row.values[COLUMN_SERIAL] = value_uint(tid * 0x9e3779b97f4a7c15);
	row.values[COLUMN_STATE] = value_string(state);
	write_row(writer, &row);
}

/* Each chunk has a row from the very start: of an op that ends then, and of one that never does. */
static void chunks_that_begin_with_a_stuck_op_are_not_all_open_at_once(void **state)
{
	const uint64_t chunks = 4000;
	RELEASED_BY(memory_file_close) struct memory_file file = memory_file_create("", 0);
	struct trace_writer *writer = writer_to(&file);
	SCOPED(trace_reader) reader = NULL;
	size_t before_bytes, peak_bytes = 0;

	(void)state;
	for (uint64_t i = 1; i <= chunks; i++) {
		write_op(writer, 0, START_US, STATE_IN_FLIGHT);
		if (i % 2)
			write_op(writer, i / 2 + 1, START_US + i, STATE_DONE);
		for (uint64_t j = 1; j <= 2; j++)
			write_op(writer, chunks / 2 + 2 * (i - 1) + j, START_US + i * SECOND_US + j,
				 STATE_DONE);
		flush_at(writer, START_US + (i + 1) * SECOND_US);
	}
	finish_at(writer, START_US + (chunks + 1) * SECOND_US);
	before_bytes = __sanitizer_get_current_allocated_bytes();
	reader = reader_of(&file, (struct trace_read_options){ 0 });
	for (uint64_t tid = 0; tid <= chunks / 2 + 2 * chunks; tid++) {
		assert_int_equal(read_row(reader)->values[COLUMN_TID].u, tid);
		peak_bytes = max_u64(peak_bytes, __sanitizer_get_current_allocated_bytes());
	}
	assert_null(read_row(reader));
	assert_true(read_completely(reader));
	assert_in_range(peak_bytes - before_bytes, 0, 24 << 20);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_index_is_exact_and_needs_more_passes_only_for_many_open_ops),
		cmocka_unit_test(chunks_that_begin_with_a_stuck_op_are_not_all_open_at_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
