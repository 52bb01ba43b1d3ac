/* The promises of cephtrace.h. tests/cli/test_library.py compares its rows with other readers'. */
#include "tracer/library/cephtrace.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <sanitizer/lsan_interface.h>

#include "tests/unit/memory_trace.h"

#define SECOND_US 1000000
#define AT_SECOND(n) (EXAMPLE_TIME_US + (uint64_t)(n)*SECOND_US)

DEFINE_SCOPED(cephtrace_reader, cephtrace_close)

/* The allocation that brings this to 0 fails. */
static _Thread_local int allocations_left;

#define FAILING(type, name, parameters, arguments)                                               \
	type __real_##name parameters;                                                           \
	type __wrap_##name parameters;                                                           \
	type __wrap_##name parameters                                                            \
	{                                                                                        \
		return allocations_left && !--allocations_left ? NULL : __real_##name arguments; \
	}
FAILING(void *, calloc, (size_t count, size_t size), (count, size))
FAILING(void *, reallocarray, (void *old, size_t count, size_t size), (old, count, size))
FAILING(char *, strdup, (const char *text), (text))

static struct memory_file trace_of(const struct row *row)
{
	struct memory_file file = memory_file_create("", 0);
	struct trace_writer *writer = writer_to(&file);

	write_row(writer, row);
	finish_at(writer, AT_SECOND(1));
	return file;
}

/* Ops 1 to 5, each in its own second and chunk. */
static struct memory_file five_ops(void)
{
	struct memory_file file = memory_file_create("", 0);
	struct trace_writer *writer = writer_to(&file);
	struct example example;
	struct row *row = example_write(&example);

	for (int tid = 1; tid <= 5; tid++) {
		row->values[COLUMN_TID] = value_uint(tid);
		row->values[COLUMN_TIME] = value_uint(AT_SECOND(tid));
		write_row(writer, row);
		flush_at(writer, AT_SECOND(tid) + 1);
	}
	finish_at(writer, AT_SECOND(6));
	return file;
}

static struct cephtrace_reader *open_one(const struct memory_file *file, unsigned flags)
{
	return cephtrace_open((const char *[]){ file->path }, 1, flags);
}

/* The tids of the remaining rows, as the digits of one number. */
static uint64_t tids(struct cephtrace_reader *reader)
{
	uint64_t all = 0, tid;

	while (cephtrace_next(reader) == CEPHTRACE_ROW && cephtrace_row_json(reader) &&
	       cephtrace_as_uint(cephtrace_get(cephtrace_row(reader), "tid"), &tid))
		all = 10 * all + tid;
	return all;
}

static int open_descriptors(void)
{
	DIR *folder = opendir("/proc/self/fd");
	int count = 0;

	while (folder && readdir(folder))
		count++;
	if (folder)
		closedir(folder);
	return count;
}

static const struct cephtrace_value *first_row(struct cephtrace_reader **reader,
					       const struct row *row)
{
	RELEASED_BY(memory_file_close) struct memory_file file = trace_of(row);

	*reader = open_one(&file, 0);
	assert_int_equal(cephtrace_next(*reader), CEPHTRACE_ROW);
	return cephtrace_row(*reader);
}

static void paths_tell_unknown_from_absent(void **state)
{
	static const struct {
		const char *path;
		enum cephtrace_type type;
		enum cephtrace_state state;
	} cases[] = {
		{ "type", CEPHTRACE_TEXT, CEPHTRACE_KNOWN },
		{ "time", CEPHTRACE_TIME, CEPHTRACE_KNOWN },
		{ "fsid", CEPHTRACE_TEXT, CEPHTRACE_UNKNOWN },
		{ "seen_at", CEPHTRACE_TIME, CEPHTRACE_ABSENT },
		{ "acting", CEPHTRACE_LIST, CEPHTRACE_CUT },
		{ "acting.2", CEPHTRACE_INT, CEPHTRACE_KNOWN },
		{ "acting.3", CEPHTRACE_NO_TYPE, CEPHTRACE_UNKNOWN },
		{ "acting.3.deeper.still", CEPHTRACE_NO_TYPE, CEPHTRACE_UNKNOWN },
		{ "ops.1", CEPHTRACE_RECORD, CEPHTRACE_KNOWN },
		{ "ops.1.length", CEPHTRACE_UINT, CEPHTRACE_KNOWN },
		{ "ops.1.class", CEPHTRACE_TEXT, CEPHTRACE_ABSENT },
	};
	static const char *const nowhere[] = {
		"",	"t",	  "tids",   "serial",
		"mds",	"tid.",	  ".tid",   "tid.0",
		"ops.", "ops.2",  "ops.-1", "ops.1x",
		"0",	"ops.op", "fsid.0", "ops.18446744073709551616",
		NULL,
	};
	SCOPED(cephtrace_reader) reader = NULL;
	const struct cephtrace_value *row;
	struct example example;

	(void)state;
	example_write(&example)->values[COLUMN_ACTING].state = VALUE_CUT;
	row = first_row(&reader, &example.row);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct cephtrace_value *value = cephtrace_get(row, cases[i].path);

		if (cephtrace_type_of(value) != cases[i].type ||
		    cephtrace_state_of(value) != cases[i].state)
			fail_msg("%s", cases[i].path);
	}
	for (size_t i = 0; i < ARRAY_SIZE(nowhere); i++)
		assert_null(cephtrace_get(row, nowhere[i]));
	assert_ptr_equal(cephtrace_get(cephtrace_get(row, "ops"), "1.op"),
			 cephtrace_at(cephtrace_get(row, "ops.1"), 0));
	assert_null(cephtrace_at(row, cephtrace_count(row)));
	assert_int_equal(cephtrace_count(cephtrace_get(row, "host")), 0);
	assert_ptr_equal(cephtrace_row(reader), row);
}

static void numbers_come_only_if_known_and_they_fit(void **state)
{
	SCOPED(cephtrace_reader) reader = NULL;
	const struct cephtrace_value *row;
	struct example example;
	struct value *values = example_write(&example)->values;
	uint64_t u = 77;
	int64_t i = 77;
	double f = 77;

	(void)state;
	values[COLUMN_RESULT] = value_int(-2);
	values[COLUMN_SIZE] = value_uint(1ull << 63);
	values[COLUMN_LATENCY] = values[COLUMN_OPS] = UNKNOWN_VALUE;
	row = first_row(&reader, &example.row);
	for (const char *const *path =
		     (const char *[]){ "latency_us", "seen_at", "host", "acting", "none", NULL };
	     *path; path++) {
		assert_false(cephtrace_as_uint(cephtrace_get(row, *path), &u));
		assert_false(cephtrace_as_int(cephtrace_get(row, *path), &i));
		assert_false(cephtrace_as_double(cephtrace_get(row, *path), &f));
	}
	assert_false(cephtrace_as_uint(cephtrace_get(row, "result"), &u));
	assert_false(cephtrace_as_int(cephtrace_get(row, "size"), &i));
	assert_true(u == 77 && i == 77 && f == 77);
	assert_true(cephtrace_as_uint(cephtrace_get(row, "pool"), &u) && u == 1);
	assert_true(cephtrace_as_int(cephtrace_get(row, "tid"), &i) && i == 5);
	assert_true(cephtrace_as_double(cephtrace_get(row, "result"), &f) && f == -2);
	assert_true(cephtrace_as_double(cephtrace_get(row, "size"), &f) && f == 0x1p63);
	assert_int_equal(cephtrace_state_of(cephtrace_get(row, "ops.0.op")), CEPHTRACE_UNKNOWN);
}

static void text_has_its_length_and_a_terminator(void **state)
{
	SCOPED(cephtrace_reader) reader = NULL;
	const struct cephtrace_value *row;
	struct example example;
	size_t length;

	(void)state;
	example_write(&example)->values[COLUMN_OBJECT] = cut_short(TEXT("a\0b"));
	row = first_row(&reader, &example.row);
	assert_memory_equal(cephtrace_as_text(cephtrace_get(row, "object"), &length), "a\0b", 4);
	assert_int_equal(length, 3);
	assert_string_equal(cephtrace_as_text(cephtrace_get(row, "namespace"), NULL), "");
	assert_null(cephtrace_as_text(cephtrace_get(row, "fsid"), NULL));
	assert_null(cephtrace_as_text(cephtrace_get(row, "acting"), &length));
	assert_int_equal(length, 0);
}

static void a_file_can_be_sought_in_at_any_time(void **state)
{
	struct memory_file file = five_ops();
	SCOPED(cephtrace_reader) reader = open_one(&file, 0);

	(void)state;
	memory_file_close(&file); /* so its path leads nowhere */
	assert_null(cephtrace_row(reader));
	assert_true(cephtrace_seek(reader, AT_SECOND(2), AT_SECOND(5)));
	assert_int_equal(tids(reader), 234);
	assert_int_equal(cephtrace_next(reader), CEPHTRACE_END);
	assert_null(cephtrace_row_json(reader));
	assert_int_equal(cephtrace_problems(reader), 0);

	assert_true(cephtrace_seek(reader, AT_SECOND(3) + 1, 0));
	assert_int_equal(cephtrace_next(reader), CEPHTRACE_ROW);
	assert_int_equal(cephtrace_problems(reader), CEPHTRACE_UNREAD);
	assert_string_equal(cephtrace_warnings(reader), "");
	assert_true(cephtrace_seek(reader, AT_SECOND(4), AT_SECOND(2)));
	assert_null(cephtrace_row(reader));
	assert_int_equal(tids(reader), 0);
	assert_true(cephtrace_seek(reader, 0, 0));
	assert_int_equal(tids(reader), 12345);
	assert_int_equal(cephtrace_problems(reader), 0);
}

static void a_pipe_can_be_sought_in_only_at_first(void **state)
{
	RELEASED_BY(memory_file_close) struct memory_file file = five_ops();
	RELEASED_BY(buffer_release) struct buffer bytes = memory_file_contents(&file);
	RELEASED_BY(memory_file_close)
	struct memory_file pipe = memory_pipe_create(bytes.bytes, bytes.length);
	SCOPED(cephtrace_reader) reader = open_one(&pipe, 0);

	(void)state;
	assert_true(cephtrace_seek(reader, AT_SECOND(4), 0));
	assert_int_equal(tids(reader), 45);
	assert_int_equal(cephtrace_problems(reader), 0);
	assert_false(cephtrace_seek(reader, 0, 0));
	assert_non_null(strstr(cephtrace_error(reader), "as it is a pipe"));
}

static void a_wait_pauses_if_asked_to(void **state)
{
	RELEASED_BY(memory_file_close) struct memory_file file = memory_file_create("", 0);
	SCOPED(cephtrace_reader) reader = open_one(&file, CEPHTRACE_FOLLOW | CEPHTRACE_PAUSES);
	struct trace_writer *writer = writer_to(&file);

	(void)state;
	flush_at(writer, AT_SECOND(0));
	for (int i = 0; i < 4; i++)
		assert_int_equal(cephtrace_next(reader), CEPHTRACE_PAUSE);
	assert_null(cephtrace_row(reader));
	assert_int_equal(cephtrace_problems(reader), CEPHTRACE_UNREAD);
	assert_string_equal(cephtrace_warnings(reader), "");
	finish_at(writer, AT_SECOND(1));
	while (cephtrace_next(reader) == CEPHTRACE_PAUSE)
		;
	assert_int_equal(cephtrace_problems(reader), 0);
}

static void assert_failed(struct cephtrace_reader *reader, const char *words)
{
	assert_false(cephtrace_seek(reader, 0, 0));
	assert_int_equal(cephtrace_next(reader), CEPHTRACE_FAILED);
	assert_null(cephtrace_row(reader));
	assert_null(cephtrace_row_json(reader));
	assert_true(cephtrace_problems(reader) & CEPHTRACE_UNREAD);
	assert_int_equal(cephtrace_lost(reader), 0);
	assert_string_equal(cephtrace_warnings(reader), "");
	assert_non_null(strstr(cephtrace_error(reader), words));
	cephtrace_close(reader);
}

static void a_failure_is_final_and_has_words(void **state)
{
	RELEASED_BY(memory_file_close) struct memory_file file = five_ops();
	int descriptors = open_descriptors();

	(void)state;
	assert_failed(NULL, "out of memory");
	assert_failed(cephtrace_open(NULL, 0, 0), "name a trace file");
	assert_failed(cephtrace_open((const char *[]){ file.path, NULL }, 2, 0), "path 1 is NULL");
	assert_failed(open_one(&file, 64), "does not know the flags 0x40");
	assert_failed(cephtrace_open((const char *[]){ file.path, "no\033such" }, 2, 0),
		      "cannot open no%1Bsuch: No such file");
	assert_failed(cephtrace_open((const char *[]){ "." }, 1, 0), "not a trace\nName the files");
	assert_int_equal(open_descriptors(), descriptors);
}

static void no_damage_passes_or_leaks(void **state)
{
	RELEASED_BY(memory_file_close) struct memory_file whole = five_ops();
	RELEASED_BY(buffer_release) struct buffer bytes = memory_file_contents(&whole);
	int descriptors = open_descriptors();

	(void)state;
	for (size_t i = 0; i < 2 * bytes.length; i++) {
		size_t place = i / 2;
		bool is_cut = i % 2;
		struct cephtrace_reader *reader;
		struct memory_file file;

		bytes.bytes[place] ^= 0x10;
		file = memory_file_create(bytes.bytes, is_cut ? place : bytes.length);
		bytes.bytes[place] ^= 0x10;
		reader = open_one(&file, 0);
		tids(reader);
		if (!cephtrace_error(reader)) {
			assert_true(cephtrace_problems(reader) &
				    (is_cut ? CEPHTRACE_UNFINISHED : CEPHTRACE_DAMAGED));
			assert_non_null(strstr(cephtrace_warnings(reader), file.path));
		}
		cephtrace_close(reader);
		memory_file_close(&file);
	}
	assert_int_equal(open_descriptors(), descriptors);
}

/* The manual allows a call that is abandoned to leak memory, but not descriptors. */
static void any_allocation_may_fail(void **state)
{
	RELEASED_BY(memory_file_close) struct memory_file file = five_ops();
	const char *paths[] = { file.path, "tests/golden/format-1/osd-delayed.ctrace" };
	int descriptors, failures = 0;
	bool has_failed;

	(void)state;
	/* A descriptor that is closed by mistake would be this one. */
	if (fcntl(STDIN_FILENO, F_GETFD) < 0)
		assert_int_equal(dup(file.fd), STDIN_FILENO);
	descriptors = open_descriptors();
	__lsan_disable();
	do {
		struct cephtrace_reader *reader;

		allocations_left = ++failures;
		reader = cephtrace_open(paths, ARRAY_SIZE(paths), 0);
		tids(reader);
		cephtrace_seek(reader, AT_SECOND(2), 0);
		tids(reader);
		cephtrace_warnings(reader);
		has_failed = !allocations_left;
		allocations_left = 0;
		assert_string_equal(cephtrace_error(reader) ?: "",
				    has_failed ? "out of memory" : "");
		cephtrace_close(reader);
		assert_int_equal(open_descriptors(), descriptors);
	} while (has_failed);
	__lsan_enable();
	assert_true(failures > 50);
}

static void *read_often(void *file)
{
	for (int round = 0; round < 200; round++) {
		SCOPED(cephtrace_reader) reader = open_one(file, 0);

		if (tids(reader) != 12345 ||
		    strncmp(cephtrace_warnings(reader), "/proc/self/fd/", 14) != 0)
			return NULL;
	}
	return file;
}

static void each_thread_may_have_a_reader(void **state)
{
	RELEASED_BY(memory_file_close) struct memory_file file = five_ops();
	pthread_t threads[4];
	void *result;

	(void)state;
	assert_int_equal(write(file.fd, "junk", 4), 4);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		assert_int_equal(pthread_create(&threads[i], NULL, read_often, &file), 0);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++) {
		assert_int_equal(pthread_join(threads[i], &result), 0);
		assert_non_null(result);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(paths_tell_unknown_from_absent),
		cmocka_unit_test(numbers_come_only_if_known_and_they_fit),
		cmocka_unit_test(text_has_its_length_and_a_terminator),
		cmocka_unit_test(a_file_can_be_sought_in_at_any_time),
		cmocka_unit_test(a_pipe_can_be_sought_in_only_at_first),
		cmocka_unit_test(a_wait_pauses_if_asked_to),
		cmocka_unit_test(a_failure_is_final_and_has_words),
		cmocka_unit_test(no_damage_passes_or_leaks),
		cmocka_unit_test(any_allocation_may_fail),
		cmocka_unit_test(each_thread_may_have_a_reader),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
