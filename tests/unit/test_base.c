#include <errno.h>
#include <locale.h>
#include <wchar.h>

#include "schema/base/arena.h"
#include "schema/base/buffer.h"
#include "schema/base/cursor.h"
#include "schema/base/hash_map.h"
#include "schema/base/scoped.h"
#include "schema/base/utf8.h"
#include "schema/cli/option_values.h"
#include "tests/unit/assert_text.h"

#define KEY_COUNT 512

static void the_hash_map_agrees_with_an_array(void **state)
{
	RELEASED_BY(hash_map_release) struct hash_map map = { 0 };
	char values[KEY_COUNT][2], *model[KEY_COUNT] = { 0 }, *value;
	unsigned seed = 1;
	size_t count = 0;

	(void)state;
	for (int round = 0; round < 100000; round++) {
		/* Phases of growth and of decline, so that long runs form and break up. */
		bool is_put = rand_r(&seed) % 10 < (round / 5000 % 2 ? 2 : 8);
		size_t i = rand_r(&seed) % KEY_COUNT;
		struct hash_key key = { i & 7, (i >> 3 & 7) << 60, i >> 6 };

		assert_ptr_equal(hash_map_get(&map, key), model[i]);
		count += is_put - (model[i] != NULL);
		if (is_put)
			hash_map_put(&map, key, &values[i][round % 2]);
		else
			assert_ptr_equal(hash_map_remove(&map, key), model[i]);
		model[i] = is_put ? &values[i][round % 2] : NULL;
		assert_int_equal(map.count, count);
	}
	for (size_t position = 0; (value = hash_map_next(&map, &position)); count--) {
		size_t i = (size_t)(value - (char *)values) / 2;

		assert_ptr_equal(value, model[i]);
		model[i] = NULL;
	}
	assert_int_equal(count, 0);
}

static void arena_memory_is_zeroed_aligned_and_stays_put(void **state)
{
	RELEASED_BY(arena_release) struct arena arena = { 0 };
	static const char zeros[3000];
	const char *first;
	void *reused;

	(void)state;
	for (int round = 0; round < 2; round++) {
		first = arena_printf(&arena, "%s-%d", arena_strdup(&arena, "osd"), 3);
		for (size_t size = 1; size < sizeof(zeros); size += 37) {
			char *bytes = arena_alloc(&arena, size, 1);

			assert_int_equal((uintptr_t)bytes % 8, 0);
			assert_memory_equal(bytes, zeros, size);
			memset(bytes, 0xff, size);
		}
		assert_string_equal(first, "osd-3");
		arena_reset(&arena);
	}
	reused = arena_copy(&arena, "abc", 2);
	assert_string_equal(reused, "ab");
	arena_reset(&arena);
	assert_ptr_equal(arena_alloc(&arena, 1, 8), reused);
}

static void buffers_and_arrays_keep_their_contents_as_they_grow(void **state)
{
	RELEASED_BY(buffer_release) struct buffer text = { 0 };
	SCOPED_FREE size_t *ends = NULL;
	size_t count = 0;

	(void)state;
	assert_string_equal(buffer_string(&text), "");
	for (int width = 1; width < 300; width++) {
		buffer_printf(&text, "%*c", width, 'x');
		*APPEND(ends, count) = text.length;
	}
	for (size_t i = 0; i < count; i++) {
		assert_int_equal(ends[i], (i + 1) * (i + 2) / 2);
		assert_int_equal(text.bytes[ends[i] - 1], 'x');
	}
	assert_int_equal(strlen(buffer_string(&text)), text.length);
}

static void errors_gather_context_and_never_overflow(void **state)
{
	struct error err;

	(void)state;
	assert_false(error_errno(&err, ENOENT, "cannot open %s", "f"));
	assert_false(error_wrap(&err, "osd.%d", 3));
	assert_false(error_remedy(&err, "one"));
	assert_false(error_remedy(&err, "two"));
	assert_string_equal(err.message, "osd.3: cannot open f: No such file or directory");
	assert_string_equal(err.remedy, "one\ntwo");
	assert_int_equal(err.code, ENOENT);
	error_set(&err, "(%.5s)", err.message);
	assert_string_equal(err.message, "(osd.3)");
	assert_true(!err.code && !*err.remedy);
	error_wrap(&err, "%*s", (int)sizeof(err.message) - 2, "");
	assert_int_equal(strlen(err.message), sizeof(err.message) - 1);
}

static void a_cursor_fails_for_good_at_the_end(void **state)
{
	struct cursor cursor = cursor_over("\x34\x12\xe5\x8e\x26\x01\x02", 7);

	(void)state;
	assert_int_equal(cursor_uint(&cursor, 2), 0x1234);
	assert_int_equal(cursor_varint(&cursor), 624485);
	assert_int_equal(cursor_left(&cursor), 2);
	assert_false(cursor.failed);
	assert_int_equal(cursor_uint(&cursor, 4), 0);
	assert_true(cursor.failed);
	assert_null(cursor_bytes(&cursor, 0));
	cursor = cursor_over(NULL, 0);
	assert_null(cursor_bytes(&cursor, UINT64_MAX));
}

static void varints_must_end_within_ten_bytes(void **state)
{
	static const char ones[] = "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01";
	struct cursor largest = cursor_over(ones + 1, 10);
	struct cursor cut = cursor_over(ones + 1, 9);
	struct cursor overlong = cursor_over(ones, 11);

	(void)state;
	assert_true(cursor_varint(&largest) == UINT64_MAX && !largest.failed);
	assert_true(cursor_varint(&cut) == 0 && cut.failed);
	assert_true(cursor_varint(&overlong) == 0 && overlong.failed);
}

static void utf8_agrees_with_the_c_library(void **state)
{
	(void)state;
	assert_non_null(setlocale(LC_CTYPE, "C.UTF-8"));
	for (uint32_t expected = 0; expected <= 0x10ffff; expected++) {
		char bytes[8];
		size_t length = wcrtomb(bytes, (wchar_t)expected, NULL);
		uint32_t found = 0;

		if (expected >= 0xd800 && expected <= 0xdfff)
			continue;
		assert_int_equal(utf8_decode(bytes, length, &found), length);
		assert_int_equal(found, expected);
		assert_true(length == 1 || !utf8_decode(bytes, length - 1, &found));
	}
	setlocale(LC_CTYPE, "C");
}

static void malformed_utf8_and_controls_are_told_from_text(void **state)
{
	static const char *const malformed[] = {
		"\x80",	    "\xc0\x80",	    "\xe0\x9f\xbf",	"\xf0\x8f\xbf\xbf",
		"\xc3\x28", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xf8\x88\x80\x80\x80",
	};
	static const uint32_t controls[] = { 0, '\n', 0x1b, 0x7f, 0x9b, 0x2028, 0x202e, 0x2066 };
	static const uint32_t drawn[] = { ' ', '~', 0xa0, 0xe9, 0x2027, 0x4e2d };
	uint32_t code_point;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(malformed); i++)
		assert_int_equal(utf8_decode(malformed[i], strlen(malformed[i]), &code_point), 0);
	for (size_t i = 0; i < ARRAY_SIZE(controls); i++)
		assert_true(utf8_is_control(controls[i]));
	for (size_t i = 0; i < ARRAY_SIZE(drawn); i++)
		assert_false(utf8_is_control(drawn[i]));
}

static void quantities_have_units(void **state)
{
	/* A value of 0 stands for a refusal. */
	static const struct {
		option_parser parse;
		const char *text;
		uint64_t value;
	} cases[] = {
		{ option_seconds, "3", 3000000 },
		{ option_seconds, "1.5ms", 1500 },
		{ option_seconds, "0.29s", 290000 },
		{ option_seconds, "7\u03bcs", 7 },
		{ option_seconds, "2m", 120000000 },
		{ option_seconds, "2H", 7200000000 },
		{ option_seconds, "0", 0 },
		{ option_seconds, "", 0 },
		{ option_seconds, "-1", 0 },
		{ option_seconds, "1e3", 0 },
		{ option_seconds, "0x10", 0 },
		{ option_seconds, "1.2.3", 0 },
		{ option_seconds, "1,5", 0 },
		{ option_seconds, "inf", 0 },
		{ option_seconds, "5d", 0 },
		{ option_seconds, "99999999999h", 0 },
		{ option_bytes, "100", 100 },
		{ option_bytes, "64k", 65536 },
		{ option_bytes, "1.5MiB", 1572864 },
		{ option_bytes, "8G", 8589934592 },
		{ option_bytes, "M", 0 },
	};
	struct error err;
	uint64_t value;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		bool parsed = cases[i].parse(&value, cases[i].text, &err);

		assert_int_equal(parsed, cases[i].value != 0);
		assert_int_equal(parsed ? value : 0, cases[i].value);
	}
	assert_true(duration_parse("0", 0, &value, &err) && value == 0);
	assert_false(duration_parse("5", 0, &value, &err));
}

static void number_lists_are_sets(void **state)
{
	static const char *const bad[] = { "", "x", "3x", "-1", "1,,2", "18446744073709551616" };
	RELEASED_BY(number_list_release) struct number_list list = { 0 };
	struct error err;

	(void)state;
	assert_true(option_numbers(&list, "3,5, 3", &err));
	assert_true(option_numbers(&list, "7 5\n", &err));
	assert_int_equal(list.count, 3);
	assert_memory_equal(list.items, ((uint64_t[]){ 3, 5, 7 }), 3 * sizeof(uint64_t));
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_false(option_numbers(&list, bad[i], &err));
}

struct settings {
	bool all;
	const char *output;
};

/* Sets OUTCOME to the settings and operands that LINE gives, or to the error. */
static void parse_command_line(const char *line, struct buffer *outcome)
{
	static const struct usage usage = { .command = "tool" };
	static const struct option_spec specs[] = {
		{ "all", 'a', NULL, option_flag, offsetof(struct settings, all), "" },
		{ "output", 'o', "FILE", option_string, offsetof(struct settings, output), "" },
		{ 0 },
	};
	struct settings settings = { .output = "none" };
	const struct option_set sets[] = { { NULL, specs, &settings }, { 0 } };
	SCOPED_FREE char *words = memory_printf("tool %s", line);
	char *argv[16] = { 0 }, *rest = words;
	enum exit_status status;
	struct operands operands;
	struct error err;
	int argc = 0;

	while (rest)
		argv[argc++] = strsep(&rest, " ");
	if (!options_parse(&usage, sets, argc, argv, &operands, &status, &err)) {
		assert_int_equal(status, EXIT_USAGE);
		assert_string_equal(err.remedy, "See: tool --help");
		buffer_append_string(outcome, err.message);
		return;
	}
	buffer_printf(outcome, "%d %s %zu/%zu", settings.all, settings.output,
		      operands.before_dashes, operands.count);
	for (char **operand = operands.items; *operand; operand++)
		buffer_printf(outcome, " %s", *operand);
}

static void options_take_every_usual_form(void **state)
{
	static const char *const cases[][2] = {
		{ "-a -o f", "1 f 0/0" },
		{ "-aof", "1 f 0/0" },
		{ "-oa", "0 a 0/0" },
		{ "--output=a=b --all", "1 a=b 0/0" },
		{ "x --output - y -", "0 - 3/3 x y -" },
		{ "x -- -a --help --", "0 none 1/4 x -a --help --" },
		{ "--out f", "unknown option --out" },
		{ "-az", "unknown option -z" },
		{ "--all=yes", "--all: takes no value" },
		{ "x -o", "-o: needs a value: FILE" },
		{ "--output=", "--output: the value is empty" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		RELEASED_BY(buffer_release) struct buffer outcome = { 0 };

		parse_command_line(cases[i][0], &outcome);
		assert_string_equal(buffer_string(&outcome), cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_hash_map_agrees_with_an_array),
		cmocka_unit_test(arena_memory_is_zeroed_aligned_and_stays_put),
		cmocka_unit_test(buffers_and_arrays_keep_their_contents_as_they_grow),
		cmocka_unit_test(errors_gather_context_and_never_overflow),
		cmocka_unit_test(a_cursor_fails_for_good_at_the_end),
		cmocka_unit_test(varints_must_end_within_ten_bytes),
		cmocka_unit_test(utf8_agrees_with_the_c_library),
		cmocka_unit_test(malformed_utf8_and_controls_are_told_from_text),
		cmocka_unit_test(quantities_have_units),
		cmocka_unit_test(number_lists_are_sets),
		cmocka_unit_test(options_take_every_usual_form),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
