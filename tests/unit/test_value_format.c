#include "tracer/format/value_format.h"

#include <math.h>
#include <time.h>

#include "tests/unit/example_rows.h"

static const struct column text_pair[] = {
	{ .name = "name", .type = TYPE_TEXT },
	{ .name = "value", .type = TYPE_TEXT },
};

static struct value value_of_float(double number)
{
	return (struct value){ .f = number, .state = VALUE_KNOWN };
}

static void check(const struct column *column, struct value value, const char *json,
		  const char *text)
{
	struct buffer out = { 0 };

	format_json(&(struct json_writer){ .out = &out }, column, &value);
	assert_appended(&out, json);
	format_text(&out, column, &value);
	assert_appended(&out, text);
}

static void scalars_at_their_limits(void **state)
{
	const struct {
		enum column_type type;
		struct value value;
		const char *json, *text;
	} samples[] = {
		{ TYPE_UINT, value_uint(0), "0", "0" },
		{ TYPE_UINT, value_uint(UINT64_MAX), "18446744073709551615",
		  "18446744073709551615" },
		{ TYPE_INT, value_int(INT64_MIN), "-9223372036854775808", "-9223372036854775808" },
		{ TYPE_BOOL, value_uint(1), "true", "true" },
		{ TYPE_BOOL, value_uint(0), "false", "false" },
		{ TYPE_PG, value_uint(pg_pack(12, 0x1f)), "\"12.1f\"", "12.1f" },
		{ TYPE_PG, value_uint(0), "\"0.0\"", "0.0" },
		{ TYPE_FLOAT, value_of_float(0.1), "0.1", "0.1" },
		{ TYPE_FLOAT, value_of_float(0.1 + 0.2), "0.30000000000000004",
		  "0.30000000000000004" },
		{ TYPE_FLOAT, value_of_float(1e-310), "1e-310", "1e-310" },
		{ TYPE_FLOAT, value_of_float(-1e300), "-1e+300", "-1e+300" },
		{ TYPE_FLOAT, value_of_float(NAN), "null", "-" },
		{ TYPE_FLOAT, value_of_float(-INFINITY), "null", "-" },
		{ TYPE_TIME, value_uint(253402300799999999), "\"9999-12-31T23:59:59.999999Z\"",
		  "9999-12-31T23:59:59.999999Z" },
		{ TYPE_TIME, value_uint(253402300800000000), "null", "-" },
		{ TYPE_TEXT, cut_short(TEXT("a b\n")), "\"a b\\u000a\"", "a b%0A%..." },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(samples); i++)
		check(COLUMN_OF_TYPE(samples[i].type), samples[i].value, samples[i].json,
		      samples[i].text);
}

static void unknown_is_never_zero(void **state)
{
	(void)state;
	for (enum column_type type = TYPE_UINT; type <= TYPE_MAP; type++) {
		check(COLUMN_OF_TYPE(type), UNKNOWN_VALUE, "null", "-");
		check(COLUMN_OF_TYPE(type), ABSENT_VALUE, "null", "-");
	}
}

/* The calendar repeats after 400 years. */
static void dates_agree_with_the_c_library(void **state)
{
	(void)state;
	for (time_t second = 0; second < 440 * 366 * 86400ll; second += 86399) {
		struct buffer out = { 0 };
		char expected[TIME_WIDTH + 1];
		struct tm fields;

		strftime(expected, sizeof(expected), "%FT%T.012345Z", gmtime_r(&second, &fields));
		format_time(&out, (uint64_t)second * 1000000 + 12345);
		assert_appended(&out, expected);
	}
}

static void a_map_is_an_object(void **state)
{
	const struct column numbers[] = { { .type = TYPE_INT }, { .type = TYPE_UINT } };
	struct column map = { .type = TYPE_MAP, .members = text_pair, .member_count = 2 };
	struct value texts[] = { TEXT("a\""),	TEXT("\xff"), TEXT("b"),
				 UNKNOWN_VALUE, TEXT("c"),    ABSENT_VALUE };
	struct value pairs[] = { value_int(3), value_uint(810) };
	const char *expected = "{\"a\\\"\":\"\ufffd\",\"a\\\"_hex\":\"ff\",\"b\":null}";

	(void)state;
	check(&map, value_list(texts, 3), expected, expected);
	check(&map, value_list(NULL, 0), "{}", "{}");
	map.members = numbers;
	check(&map, cut_short(value_list(pairs, 1)), "{\"3\":810}", "{\"3\":810}%...");
}

static void a_bare_list_gets_its_hex_beside_it(void **state)
{
	const struct column list = { .type = TYPE_LIST, .members = text_pair, .member_count = 1 };
	struct value items[] = { TEXT("\xfe"), ABSENT_VALUE, TEXT("a") };
	struct value value = value_list(items, 3);
	struct buffer out = { 0 };
	struct json_writer json = { .out = &out };

	(void)state;
	json_open_object(&json, NULL);
	format_json_member(&json, "none", &list, &ABSENT_VALUE);
	format_json_member(&json, "names", &list, &value);
	assert_appended(&out,
			"{\"names\":[\"\ufffd\",null,\"a\"],\"names_hex\":[\"fe\",null,\"61\"]");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(scalars_at_their_limits),
		cmocka_unit_test(unknown_is_never_zero),
		cmocka_unit_test(dates_agree_with_the_c_library),
		cmocka_unit_test(a_map_is_an_object),
		cmocka_unit_test(a_bare_list_gets_its_hex_beside_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
