/* What the printer does across rows: open ops, buffering and failed writes. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "tests/unit/assert_text.h"
#include "tests/unit/printed.h"
#include "tracer/print/held_ops.h"

#define NO_SERIAL UINT64_MAX
#define MANY_ROWS 3000

static struct row *op(struct example *example, const char *object, const char *op_state,
		      uint64_t serial)
{
	struct value *values = example_write(example)->values;

	values[COLUMN_OBJECT] = value_string(object);
	values[COLUMN_STATE] = value_string(op_state);
	values[COLUMN_SERIAL] = serial == NO_SERIAL ? UNKNOWN_VALUE : value_uint(serial);
	return &example->row;
}

static void add(struct printed *printed, const char *object, const char *op_state, uint64_t serial)
{
	struct example example;

	printed_add(printed, op(&example, object, op_state, serial));
}

static void check_listing(struct printed *printed, const char *part, size_t count)
{
	assert_int_equal(count_of(buffer_string(&printed->listing), part), count);
}

static void open_ops_are_listed_in_their_last_state(void **state)
{
	struct printed *printed = printed_start(state, (struct print_options){ 0 });
	const char *out;

	add(printed, "ends", STATE_IN_FLIGHT, 0);
	add(printed, "stale", STATE_IN_FLIGHT, 1);
	add(printed, "discarded", STATE_IN_FLIGHT, 2);
	add(printed, "orphan", STATE_UNKNOWN_END, NO_SERIAL);
	add(printed, "orphan", STATE_UNKNOWN_END, NO_SERIAL);
	add(printed, "ends", STATE_DONE, 0);
	add(printed, "stuck", STATE_IN_FLIGHT, 1);
	add(printed, "discarded", STATE_DROPPED, 2);
	add(printed, "never-held", STATE_DONE, 3);
	out = printed_finish(printed);
	assert_int_equal(count_of(out, "\n"), 4);
	assert_int_equal(count_of(out, "ends") + count_of(out, "discarded"), 2);
	check_listing(printed, "cephtrace: 3 ops had not finished (latency is their age):\n", 1);
	check_listing(printed, "object[ops]", 1);
	check_listing(printed, "stuck", 1);
	check_listing(printed, "orphan", 2);
	check_listing(printed, "\n", 5);
}

static void the_oldest_open_op_comes_first(void **state)
{
	struct printed *printed = printed_start(state, (struct print_options){ 0 });
	const char *names[] = { "fourth", "third", "second", "first" };
	struct example example;
	const char *next;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		op(&example, names[i], STATE_IN_FLIGHT, i)->values[COLUMN_TIME].u -= i;
		printed_add(printed, &example.row);
	}
	assert_string_equal(printed_finish(printed), "");
	next = buffer_string(&printed->listing);
	for (size_t i = ARRAY_SIZE(names); i-- && next;)
		next = strstr(next, names[i]);
	assert_non_null(next);
}

static void an_end_that_was_filtered_out_still_ends_the_op(void **state)
{
	struct printed *printed = printed_start(state, (struct print_options){ 0 });
	struct example example;

	add(printed, "resent", STATE_IN_FLIGHT, 1);
	add(printed, "stuck", STATE_IN_FLIGHT, 2);
	printer_skip(printed->printer, op(&example, "resent", STATE_DONE, 1));
	assert_string_equal(printed_finish(printed), "");
	check_listing(printed, "1 op had not finished (latency is its age)", 1);
	check_listing(printed, "resent", 0);
}

static void only_text_holds_ops_back_and_only_by_default(void **state)
{
	const struct print_options options[] = {
		{ .in_flight = true },
		{ .format = PRINT_CSV },
		{ .format = PRINT_JSONL },
	};

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		struct printed *printed = printed_start(state, options[i]);

		add(printed, "stuck", STATE_IN_FLIGHT, 1);
		add(printed, "stuck", STATE_UNKNOWN_END, 1);
		assert_int_equal(count_of(printed_finish(printed), "stuck"), 2);
		assert_int_equal(printed->listing.length, 0);
	}
}

static void ops_beyond_the_cap_are_counted_once(void **state)
{
	struct printed *printed = printed_start(state, (struct print_options){ 0 });

	for (int pass = 0; pass < 2; pass++) {
		for (uint64_t serial = 0; serial < 30000; serial++)
			add(printed, "stuck", STATE_IN_FLIGHT, serial);
	}
	add(printed, "orphan", STATE_UNKNOWN_END, NO_SERIAL);
	for (uint64_t serial = 29000; serial < 31000; serial++)
		add(printed, "ends", STATE_DONE, serial);
	printed_finish(printed);
	check_listing(printed, "cephtrace: 29001 ops had not finished", 1);
	check_listing(printed, "stuck", HELD_ROWS_MAX);
	check_listing(printed, "cephtrace: 19001 of them did not fit", 1);
}

static void the_oldest_op_is_listed_even_if_it_comes_last(void **state)
{
	struct printed *printed = printed_start(state, (struct print_options){ 0 });
	struct example example;
	struct row *row = example_write(&example);
	struct error err;

	row->values[COLUMN_STATE] = value_string(STATE_IN_FLIGHT);
	for (uint64_t i = 1; i <= 2 * HELD_ROWS_MAX + 1; i++) {
		bool is_last = i > 2 * HELD_ROWS_MAX;

		row->values[COLUMN_SERIAL] = value_uint(i);
		row->values[COLUMN_TIME] = value_uint(EXAMPLE_TIME_US + (is_last ? 0 : i));
		row->values[COLUMN_OBJECT] = value_string(is_last ? "oldest" : "newer");
		assert_true(printer_write(printed->printer, row, &err));
	}
	printed_finish(printed);
	check_listing(printed, "cephtrace: 20001 ops had not finished", 1);
	check_listing(printed, "oldest", 1);
}

static void long_names_meet_the_cap_on_bytes(void **state)
{
	struct printed *printed = printed_start(state, (struct print_options){ 0 });
	char name[2049] = { 0 };

	memset(name, 'n', sizeof(name) - 1);
	for (uint64_t serial = 0; serial < HELD_ROWS_MAX; serial++)
		add(printed, name, STATE_IN_FLIGHT, serial);
	printed_finish(printed);
	check_listing(printed, "cephtrace: 10000 ops had not finished", 1);
	assert_in_range(printed->listing.length, HELD_BYTES_MAX / 2, HELD_BYTES_MAX);
}

static void a_count_that_is_not_exact_says_so(void **state)
{
	struct printed *printed = printed_start(state, (struct print_options){ 0 });

	for (uint64_t i = 0; i <= HELD_ROWS_MAX + HELD_SERIALS_MAX; i++)
		add(printed, "stuck", STATE_IN_FLIGHT, i);
	printed_finish(printed);
	check_listing(printed, "cephtrace: at least 108000 ops had not finished", 1);
}

static void the_buffer_empties_itself_at_a_line_end(void **state)
{
	struct printed *printed = printed_start(state, (struct print_options){ 0 });

	add(printed, "a", STATE_DONE, NO_SERIAL);
	assert_string_equal(printed_read(printed), "");
	for (int i = 0; i < 1000; i++)
		add(printed, "a", STATE_DONE, NO_SERIAL);
	printed_read(printed);
	assert_in_range(printed->out.length, 65536, 65536 + 200);
	assert_int_equal(printed->out.bytes[printed->out.length - 1], '\n');
	assert_int_equal(count_of(printed_finish(printed), "\n"), 1002);
}

static bool print_many(int fd, struct error *err)
{
	SCOPED(printer) printer = printer_create(fd, "the output", &(struct print_options){ 0 });
	struct example example;

	for (int i = 0; i < MANY_ROWS; i++) {
		example_write(&example)->values[COLUMN_TID] = value_uint(i);
		if (!printer_write(printer, &example.row, err))
			return false;
	}
	return printer_finish(printer, err);
}

static void do_nothing(int number)
{
	(void)number;
}

static void print_while_interrupted(int fd)
{
	struct error err;

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = do_nothing }, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 200 }, { 0, 200 } }, NULL);
	_exit(!print_many(fd, &err));
}

static void short_and_interrupted_writes_lose_nothing(void **state)
{
	struct printed *printed = printed_start(state, (struct print_options){ 0 });
	const int modes[] = { 0, O_NONBLOCK };
	struct error err;

	assert_true(print_many(printed->fd, &err));
	for (size_t i = 0; i < ARRAY_SIZE(modes); i++) {
		struct buffer got = { 0 };
		int ends[2], status;
		pid_t child;

		assert_int_equal(pipe(ends), 0);
		assert_true(fcntl(ends[1], F_SETPIPE_SZ, 4096) > 0);
		assert_int_equal(fcntl(ends[1], F_SETFL, modes[i]), 0);
		child = fork();
		if (!child)
			print_while_interrupted(ends[1]);
		close(ends[1]);
		/* A byte at a time, so that the writer waits for most of its life. */
		while (read(ends[0], buffer_reserve(&got, 1), 1) == 1)
			got.length++;
		close(ends[0]);
		assert_int_equal(waitpid(child, &status, 0), child);
		assert_int_equal(status, 0);
		assert_appended(&got, printed_read(printed));
	}
}

static void failed_writes_name_their_cause(void **state)
{
	SCOPED_FD full = open("/dev/full", O_WRONLY);
	struct error err = { 0 };
	int ends[2];

	(void)state;
	assert_false(print_many(full, &err));
	assert_string_equal(err.message, "cannot write to the output: No space left on device");
	signal(SIGPIPE, SIG_IGN);
	assert_int_equal(pipe(ends), 0);
	close(ends[0]);
	assert_false(print_many(ends[1], &err));
	assert_int_equal(err.code, EPIPE);
	close(ends[1]);
}

static void formats_are_chosen_by_name(void **state)
{
	enum print_format format = PRINT_TEXT;
	struct error err;

	(void)state;
	assert_true(option_print_format(&format, "jsonl", &err));
	assert_int_equal(format, PRINT_JSONL);
	assert_true(option_print_format(&format, "CSV", &err));
	assert_int_equal(format, PRINT_CSV);
	assert_false(option_print_format(&format, "json", &err));
	assert_non_null(strstr(err.message, "text, csv or jsonl"));
}

/* A new row type needs a line in row_text.c, and nothing for CSV and JSON. */
static void every_row_type_is_printed_in_every_format(void **state)
{
	static const enum print_format formats[] = { PRINT_TEXT, PRINT_CSV, PRINT_JSONL };

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		for (enum table_id table = 0; table < TABLE_COUNT; table++) {
			struct printed *printed = printed_start(
				state, (struct print_options){ .format = formats[i] });

			printed_add(printed, &(struct row){ .table = table });
			assert_text_has(printed_finish(printed),
					formats[i] == PRINT_TEXT ? "\n" : row_types[table].name);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		printed_test(every_row_type_is_printed_in_every_format),
		printed_test(open_ops_are_listed_in_their_last_state),
		printed_test(the_oldest_open_op_comes_first),
		printed_test(an_end_that_was_filtered_out_still_ends_the_op),
		printed_test(only_text_holds_ops_back_and_only_by_default),
		printed_test(ops_beyond_the_cap_are_counted_once),
		printed_test(the_oldest_op_is_listed_even_if_it_comes_last),
		printed_test(long_names_meet_the_cap_on_bytes),
		printed_test(a_count_that_is_not_exact_says_so),
		printed_test(the_buffer_empties_itself_at_a_line_end),
		printed_test(short_and_interrupted_writes_lose_nothing),
		cmocka_unit_test(failed_writes_name_their_cause),
		cmocka_unit_test(formats_are_chosen_by_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
