#include "tracer/filter/glob.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "tests/unit/example_rows.h"

static bool matches_as(enum glob_syntax syntax, const char *pattern, struct value name)
{
	struct glob_list list = { 0 };
	bool matched;

	glob_list_add(&list, pattern, syntax);
	matched = glob_list_matches(&list, &name);
	glob_list_release(&list);
	return matched;
}

static bool matches(const char *pattern, struct value name)
{
	return matches_as(GLOB_WILDCARDS, pattern, name);
}

static const char *random_text(struct buffer *text, const char *const *parts, size_t count,
			       unsigned *seed)
{
	text->length = 0;
	for (int left = rand_r(seed) % 6; left > 0; left--)
		buffer_append_string(text, parts[(size_t)rand_r(seed) % count]);
	return buffer_string(text);
}

static void ascii_agrees_with_fnmatch(void **state)
{
	static const char *const characters[] = { "a", "b", "1", "-", "*", "]", "/", "." };
	static const char *const tokens[] = {
		"*",
		"*",
		"*",
		"?",
		"a",
		"b",
		"\\*",
		"]",
		"[ab]",
		"[!a]",
		"[^1]",
		"[a-c]",
		"[c-a]",
		"[]a]",
		"[a-]",
		"[\\]]",
		"[[:digit:]/]",
	};
	struct buffer pattern = { 0 }, name = { 0 };
	unsigned seed = 1, matched = 0;

	(void)state;
	for (int i = 0; i < 50000; i++) {
		bool expected =
			!fnmatch(random_text(&pattern, tokens, ARRAY_SIZE(tokens), &seed),
				 random_text(&name, characters, ARRAY_SIZE(characters), &seed), 0);

		if (matches(pattern.bytes, value_string(name.bytes)) != expected)
			fail_msg("'%s' on '%s' should give %d", pattern.bytes, name.bytes,
				 expected);
		matched += expected;
	}
	assert_in_range(matched, 1000, 49000);
	buffer_release(&pattern);
	buffer_release(&name);
}

static void unfinished_syntax_stands_for_itself(void **state)
{
	static const char *const names[] = { "[", "a[b", "[!", "[a-", "[]", "[[:", "a\\", "[\\" };

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		assert_true(matches(names[i], value_string(names[i])));
		assert_false(matches(names[i], TEXT("a")));
	}
}

static void names_may_hold_any_bytes(void **state)
{
	(void)state;
	assert_false(matches("a", TEXT("a\0b")));
	assert_true(matches("a?b", TEXT("a\0b")));
	assert_true(matches("*b", TEXT("\xff\0\xe2\x82"
				       "b")));
	assert_true(matches("caf?", TEXT("caf\u00e9")));
	assert_true(matches("caf[\u00e8-\u00ea]", TEXT("caf\u00e9")));
	assert_false(matches("caf\u00e9", TEXT("caf\xe9")));
	assert_false(matches("*??", TEXT("\u65e5")));
	assert_true(matches("", value_text(NULL, 0)));
	assert_false(matches("*", UNKNOWN_VALUE));
}

static void names_can_be_pasted_from_any_output(void **state)
{
	(void)state;
	assert_true(matches("a%20b%00%FF*", TEXT("a b\0\xffz")));
	assert_true(matches("a%20b", TEXT("a%20b")));
	assert_true(matches("%2a", TEXT("*")));
	assert_false(matches("%2a", TEXT("x")));
	assert_true(matches("5%", TEXT("5%")));
	assert_true(matches_as(GLOB_LITERAL, "a[1]\\%20", TEXT("a[1]\\ ")));
	assert_false(matches_as(GLOB_LITERAL, "a*", TEXT("ab")));
}

static void a_cut_name_matches_only_when_that_is_sure(void **state)
{
	struct value name = cut_short(TEXT("abc"));

	(void)state;
	assert_true(matches("a*", name));
	assert_true(matches("*c*", name));
	assert_false(matches("abc", name));
	assert_false(matches("*c", name));
	assert_false(matches("abcd*", name));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(ascii_agrees_with_fnmatch),
		cmocka_unit_test(unfinished_syntax_stands_for_itself),
		cmocka_unit_test(names_may_hold_any_bytes),
		cmocka_unit_test(names_can_be_pasted_from_any_output),
		cmocka_unit_test(a_cut_name_matches_only_when_that_is_sure),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
