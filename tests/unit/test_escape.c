#include "tracer/format/escape.h"

#include "schema/base/json.h"
#include "tests/unit/example_rows.h"

#define JSON_TO(buffer) (&(struct json_writer){ .out = (buffer) })

struct sample {
	const char *bytes;
	size_t length;
	const char *expected;
};

static void check(void (*escape)(struct buffer *, const char *, size_t),
		  const struct sample *samples)
{
	for (; samples->expected; samples++) {
		struct buffer out = { 0 };

		escape(&out, samples->bytes, samples->length);
		assert_appended(&out, samples->expected);
	}
}

static void text_is_safe_in_a_terminal(void **state)
{
	static const struct sample samples[] = {
		{ NULL, 0, "" },
		{ BYTES("a b;\"c\" = caf\u00e9 \U0001f419"), "a b;\"c\" = caf\u00e9 \U0001f419" },
		{ BYTES("\x1b[2J\r\n\t\0\x7f"), "%1B[2J%0D%0A%09%00%7F" },
		{ BYTES("100%"), "100%25" },
		{ BYTES("\xc2\x9b|\xe2\x80\x8f"), "%C2%9B|%E2%80%8F" },
		{ BYTES("\xff\xc0\xaf\xed\xa0\x80|\xe2\x82"), "%FF%C0%AF%ED%A0%80|%E2%82" },
		{ 0 },
	};

	(void)state;
	check(escape_text, samples);
}

static void a_word_is_one_field_and_no_mark(void **state)
{
	static const struct sample samples[] = {
		{ NULL, 0, "\"\"" },
		{ BYTES("\"\""), "%22%22" },
		{ BYTES("-"), "%2D" },
		{ BYTES("--"), "--" },
		{ BYTES("a%..."), "a%25..." },
		{ BYTES("a b\u00a0c\u2003d\u3000"), "a%20b%C2%A0c%E2%80%83d%E3%80%80" },
		{ BYTES("\u65e5\u672c"), "\u65e5\u672c" },
		{ 0 },
	};

	(void)state;
	check(escape_word, samples);
}

static void json_says_when_it_lost_bytes(void **state)
{
	struct buffer out = { 0 };

	(void)state;
	assert_true(json_text(JSON_TO(&out), NULL,
			      BYTES("\"\\/ %\0\n\x7f\xc2\x85\u2028\U0001f419\ufffd")));
	assert_appended(&out, "\"\\\"\\\\/ %\\u0000\\u000a\\u007f\\u0085\\u2028\U0001f419\ufffd\"");
	assert_false(json_text(JSON_TO(&out), NULL, BYTES("x\xffy\xe2\x82")));
	assert_appended(&out, "\"x\ufffdy\ufffd\ufffd\"");
	buffer_append_hex(&out, BYTES("x\xff\0"));
	assert_appended(&out, "78ff00");
}

static void json_has_commas_only_between_values(void **state)
{
	struct buffer out = { 0 };
	struct json_writer json = { .out = &out };

	(void)state;
	json_open_object(&json, NULL);
	json_open_array(&json, "empty");
	json_close_array(&json);
	json_new_line(&json);
	json_open_array(&json, "a\"b");
	json_new_line(&json);
	json_uint(&json, NULL, UINT64_MAX);
	json_open_object(&json, NULL);
	json_close_object(&json);
	json_string(&json, NULL, NULL);
	json_close_array(&json);
	json_string(&json, "name", "{\xff");
	json_bool(&json, "last", false);
	json_close_object(&json);
	assert_appended(&out, "{\"empty\":[],\n\"a\\\"b\":[\n18446744073709551615,{},null],"
			      "\"name\":\"{\ufffd\",\"name_hex\":\"7bff\",\"last\":false}");
}

static void csv_is_quoted_and_inert(void **state)
{
	static const struct sample samples[] = {
		{ NULL, 0, "\"\"" },
		{ BYTES("a-b=c d@e"), "a-b=c d@e" },
		{ BYTES("a,b"), "\"a,b\"" },
		{ BYTES("a\"b"), "\"a\"\"b\"" },
		{ BYTES("a\r\nb\xff%"), "a%0D%0Ab%FF%25" },
		{ BYTES("=SUM(1,2)"), "\"%3DSUM(1,2)\"" },
		{ BYTES("+1+1"), "%2B1+1" },
		{ BYTES("-1"), "%2D1" },
		{ BYTES("@x"), "%40x" },
		{ BYTES("\t=1"), "%09=1" },
		{ BYTES("  =1"), "  %3D1" },
		{ BYTES("\uff1d1"), "%EF%BC%9D1" },
		{ BYTES("a;=1;\"+2"), "\"a;%3D1;\"\"%2B2\"" },
		{ 0 },
	};

	(void)state;
	check(escape_csv, samples);
}

static void csv_encodes_nothing_twice(void **state)
{
	struct buffer out = { 0 };

	(void)state;
	escape_csv_encoded(&out, BYTES("=a%20b"));
	assert_appended(&out, "%3Da%20b");
	escape_csv_json(&out, BYTES("[\"5%;=1\"]"));
	assert_appended(&out, "\"[\"\"5%\\u003b=1\"\"]\"");
	escape_csv_json(&out, BYTES("[]"));
	assert_appended(&out, "[]");
}

/* Each function reserves its room once, so the bytes that grow most must fit. */
static void the_worst_growth_fits(void **state)
{
	char bytes[1000];
	struct buffer text = { 0 }, json = { 0 }, cell = { 0 };

	(void)state;
	memset(bytes, 1, sizeof(bytes));
	escape_text(&text, bytes, sizeof(bytes));
	json_text(JSON_TO(&json), NULL, bytes, sizeof(bytes));
	memset(bytes, ';', sizeof(bytes));
	escape_csv_json(&cell, bytes, sizeof(bytes));
	assert_int_equal(text.length, 3000);
	assert_int_equal(json.length, 6002);
	assert_int_equal(cell.length, 6000);
	buffer_release(&text);
	buffer_release(&json);
	buffer_release(&cell);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(text_is_safe_in_a_terminal),
		cmocka_unit_test(a_word_is_one_field_and_no_mark),
		cmocka_unit_test(json_says_when_it_lost_bytes),
		cmocka_unit_test(json_has_commas_only_between_values),
		cmocka_unit_test(csv_is_quoted_and_inert),
		cmocka_unit_test(csv_encodes_nothing_twice),
		cmocka_unit_test(the_worst_growth_fits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
