/* How much a flight recorder holds, and which time the files of a series say that they cover. */
#include <glob.h>
#include <stdio.h>
#include <sys/random.h>

#include "schema/base/clock.h"
#include "schema/base/memory.h"
#include "tests/unit/assert_text.h"
#include "tests/unit/memory_trace.h"
#include "tracer/record/trace_files.h"
#include "tracer/store/codec/chunk_header.h"

#define SECOND_US UINT64_C(1000000)
#define NAME_BYTES 2048
#define ROWS_IN_FLUSH 256 /* half a MiB */
#define FLUSHES 20

/* Its name does not compress. */
static void write_large_row(struct trace_writer *writer, uint64_t time_us)
{
	struct example example;
	char name[NAME_BYTES];

	assert_int_equal(getrandom(name, sizeof(name), 0), sizeof(name));
	example_write(&example);
	example.row.values[COLUMN_TIME] = value_uint(time_us);
	example.row.values[COLUMN_OBJECT] = value_text(name, sizeof(name));
	write_row(writer, &example.row);
}

struct saved {
	uint64_t described_us, rows, first_row_us;
};

static struct saved read_saved(const char *path)
{
	RELEASED_BY(buffer_release) struct buffer bytes = { 0 };
	struct saved saved = { 0 };
	struct chunk_header label;
	size_t label_bytes;
	struct error err;
	const struct row *row;
	SCOPED(trace_reader)
	reader = trace_reader_open(&path, 1, &(struct trace_read_options){ 0 }, &err);

	assert_non_null(reader);
	while ((row = read_row(reader))) {
		if (!saved.rows++)
			saved.first_row_us = row_time_us(row);
	}
	assert_true(read_completely(reader));
	assert_true(buffer_read_file(&bytes, path, 1 << 30, &err));
	assert_int_equal(chunk_header_parse(bytes.bytes, bytes.length, &label, &label_bytes),
			 CHUNK_HEADER_GOOD);
	assert_int_equal(label.kind, CHUNK_DESCRIPTION);
	saved.described_us = label.first_us;
	return saved;
}

/* Ten rows a second for 20 s, with a flush at each whole second. */
static struct saved save_last(uint64_t keep_us, size_t max_bytes)
{
	RELEASED_BY(memory_file_close) struct memory_file file = memory_file_create("", 0);
	struct trace_writer *writer = writer_to(&file);
	uint64_t now_us = EXAMPLE_TIME_US;
	struct error err;
	SCOPED(trace_writer) holder = trace_writer_open_held(&err);

	flush_at(holder, now_us);
	for (int second = 0; second < 20; second++) {
		for (int i = 0; i < 10; i++)
			write_large_row(holder, now_us += SECOND_US / 10);
		flush_at(holder, now_us);
		trace_writer_forget(holder, now_us, keep_us, max_bytes);
	}
	trace_writer_continue(writer, holder);
	finish_at(writer, now_us);
	return read_saved(file.path);
}

static void assert_covers(struct saved saved, uint64_t seconds)
{
	assert_int_equal(saved.described_us, EXAMPLE_TIME_US + (20 - seconds) * SECOND_US);
	assert_int_equal(saved.rows, 10 * seconds);
	assert_int_equal(saved.first_row_us, saved.described_us + SECOND_US / 10);
}

static void a_file_has_exactly_the_rows_since_its_description(void **state)
{
	(void)state;
	assert_covers(save_last(5 * SECOND_US, SIZE_MAX), 5);
	assert_covers(save_last(5 * SECOND_US + 1, SIZE_MAX), 6);
	assert_covers(save_last(60 * SECOND_US, SIZE_MAX), 20);
	assert_covers(save_last(60 * SECOND_US, 35 * (size_t)NAME_BYTES), 3);
}

/* Gives a flight recorder 10 MiB in what seem to be the last 20 s, and has it write them. */
static bool record(const char *path, struct series_options options)
{
	uint64_t time_us = wall_clock_us() - FLUSHES * SECOND_US;
	struct error err;
	bool is_new;
	SCOPED(trace_files)
	files = series_options_complete(&options, path, &err)
			? trace_files_open(path, false, &options, &err)
			: NULL;

	if (!files || !trace_files_start(files, &err))
		return false;
	for (int i = 0; i < FLUSHES; i++) {
		for (int j = 0; j < ROWS_IN_FLUSH; j++)
			write_large_row(trace_files_writer(files), ++time_us);
		flush_at(trace_files_writer(files), time_us += SECOND_US - ROWS_IN_FLUSH);
		if (!trace_files_switch(files, i == FLUSHES - 1, &is_new, &err))
			return false;
	}
	return trace_files_finish(files, &err);
}

static uint64_t rows_saved(struct series_options options, struct buffer *messages)
{
	char folder[] = "/tmp/cephtrace-test-XXXXXX";
	SCOPED_FREE char *path = memory_printf("%s/ops", mkdtemp(folder));
	SCOPED_FREE char *pattern = memory_printf("%s.*", path);
	RELEASED_BY(memory_file_close) struct memory_file log = memory_file_create("", 0);
	SCOPED_FD saved_error = dup(STDERR_FILENO);
	RELEASED_BY(globfree) glob_t found = { 0 };
	uint64_t rows;
	bool recorded;

	options.keep_us = 3600 * SECOND_US;
	dup2(log.fd, STDERR_FILENO);
	recorded = record(path, options);
	dup2(saved_error, STDERR_FILENO);
	assert_true(recorded);
	*messages = memory_file_contents(&log);
	assert_int_equal(glob(pattern, 0, NULL, &found), 0);
	assert_int_equal(found.gl_pathc, 1);
	rows = read_saved(found.gl_pathv[0]).rows;
	assert_int_equal(unlink(found.gl_pathv[0]) | rmdir(folder), 0);
	return rows;
}

static void what_was_asked_for_is_held(void **state)
{
	RELEASED_BY(buffer_release) struct buffer messages = { 0 };

	(void)state;
	assert_int_equal(rows_saved((struct series_options){ 0 }, &messages),
			 FLUSHES * ROWS_IN_FLUSH);
	assert_null(strstr(buffer_string(&messages), "warning"));
}

static void a_limit_that_cuts_it_short_is_named(void **state)
{
	RELEASED_BY(buffer_release) struct buffer memory = { 0 };
	RELEASED_BY(buffer_release) struct buffer total = { 0 };

	(void)state;
	assert_int_equal(rows_saved((struct series_options){ .keep_bytes = 2 << 20 }, &memory),
			 3 * ROWS_IN_FLUSH);
	assert_text_has(buffer_string(&memory), "the flight recorder holds only ");
	assert_text_has(buffer_string(&memory), "this file has only ");
	assert_text_has(buffer_string(&memory), "limit of 2.00 MiB; raise --keep-memory");
	assert_int_equal(rows_saved((struct series_options){ .total_bytes = 4 << 20 }, &total),
			 3 * ROWS_IN_FLUSH);
	assert_text_has(buffer_string(&total), "limit of 2.00 MiB; that is half of --max-total");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_file_has_exactly_the_rows_since_its_description),
		cmocka_unit_test(what_was_asked_for_is_held),
		cmocka_unit_test(a_limit_that_cuts_it_short_is_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
