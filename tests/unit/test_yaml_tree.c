#include "schema/base/buffer.h"
#include "schema/base/scoped.h"
#include "schema/yaml/yaml_tree.h"
#include "schema/yaml/yaml_writer.h"
#include "tests/unit/assert_text.h"

#define ARENA RELEASED_BY(arena_release) struct arena
#define BUFFER RELEASED_BY(buffer_release) struct buffer

static const struct yaml_node *parse_bytes(struct arena *arena, const char *text, size_t length)
{
	struct error err;
	const struct yaml_node *documents = yaml_tree_parse(arena, text, length, "t", &err);

	if (!documents)
		fail_msg("%s", err.message);
	return documents;
}

static const struct yaml_node *parse(struct arena *arena, const char *text)
{
	return yaml_next(parse_bytes(arena, text, strlen(text)), NULL);
}

static void describe(const struct yaml_node *node, struct buffer *out)
{
	if (node->kind == YAML_NULL || node->kind == YAML_SCALAR) {
		buffer_append_string(out, node->kind == YAML_NULL ? "-" : node->text);
		return;
	}
	buffer_append_char(out, node->kind == YAML_MAPPING ? '{' : '[');
	YAML_FOR_EACH(item, node) {
		buffer_append_string(out, item == node->items ? "" : " ");
		if (node->kind == YAML_MAPPING)
			buffer_printf(out, "%s=", item->key);
		describe(item, out);
	}
	buffer_append_char(out, node->kind == YAML_MAPPING ? '}' : ']');
}

static void assert_documents(const char *text, size_t length, const char *expected)
{
	ARENA arena = { 0 };
	BUFFER description = { 0 };

	describe(parse_bytes(&arena, text, length), &description);
	assert_string_equal(buffer_string(&description), expected);
}

static struct error assert_refused(const char *text, const char *message)
{
	ARENA arena = { 0 };
	struct error err;

	assert_null(yaml_tree_parse(&arena, text, strlen(text), "t", &err));
	assert_text_has(err.message, message);
	return err;
}

static void every_way_to_save_a_file_gives_one_tree(void **state)
{
	static const char *const texts[] = {
		"a: 1\nb:\n- x\n- c: y\n",
		"a: 1\nb:\n- x\n- c: y",
		"\xef\xbb\xbf"
		"a: 1\r\nb:\r\n  - x\r\n  - c: y\r\n",
		"a: 1\rb:\r- x\r- c: y\r",
		"# one\n%YAML 1.1\n---\na: !!int 1  # two\n\n'b':   \n    - \"x\"\n    - c: "
		"y\n...\n",
		"---\n{a: 1, b: [x, {c: y},]}\n---\n",
		"{\"a\":1,\"b\":[\"x\",{\"c\":\"\\u0079\"}]}",
		"{\n\t\"a\": 1,\n\t\"b\": [\n\t\t\"x\",\n\t\t{\"c\":\t\"y\"}\n\t]\n}\n",
	};
	static const uint16_t little[] = u"\ufeffa: 1\r\nb: [x, c: y]  # \u00e9\r\n";
	char big[sizeof(little)];

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		assert_documents(texts[i], strlen(texts[i]), "[{a=1 b=[x {c=y}]}]");
	swab(little, big, sizeof(little));
	assert_documents((const char *)little, sizeof(little) - 2, "[{a=1 b=[x {c=y}]}]");
	assert_documents(big, sizeof(little) - 2, "[{a=1 b=[x {c=y}]}]");
}

static void surrogate_escapes_are_read_in_json(void **state)
{
	static const char *const cases[][2] = {
		{ "{\"\\ud83d\\uDE00\": \"\\udbff\\udfff\"}", "[{\U0001f600=\U0010ffff}]" },
		{ " [\"\\ud83dx\", \"\\ude00\\ud83d\"]", "[[\ufffdx \ufffd\ufffd]]" },
		{ "[\"\\\\ud83d\\\\ude00\"]", "[[\\ud83d\\ude00]]" },
		{ "a: \\ud83d\\ude00", "[{a=\\ud83d\\ude00}]" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_documents(cases[i][0], strlen(cases[i][0]), cases[i][1]);
}

static void aliases_merges_nulls_and_documents_are_resolved(void **state)
{
	static const char *const cases[][2] = {
		{ "[&a [1], *a, &a 2, *a]", "[[[1] [1] 2 2]]" },
		{ "- &m {a: 1, b: 2}\n- {<<: *m, a: 3, c: 4}", "[[{a=1 b=2} {a=3 b=2 c=4}]]" },
		{ "{b: 3, <<: {a: 1, b: 2}}", "[{b=3 a=1}]" },
		{ "<<: [{a: 1}, {a: 2, b: 2}]", "[{a=1 b=2}]" },
		{ "<<: {<<: {a: 1}, b: 2}", "[{a=1 b=2}]" },
		{ "a:\nb: ~\nc: 'null'\nd: !!str null\nNULL: 1",
		  "[{a=- b=- c=null d=null NULL=1}]" },
		{ "a\n---\n---\nb\n", "[a b]" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_documents(cases[i][0], strlen(cases[i][0]), cases[i][1]);
}

static void mistakes_name_their_line(void **state)
{
	static const char *const cases[][3] = {
		{ "", "t:1: the file is empty", "" },
		{ "# only\n---\n", "t:1: the file is empty", "" },
		{ "a: 1\nb: 2\n'a': 3", "t:3: key 'a' is repeated; line 1 has it too", "" },
		{ "a: 1\nb: *c", "t:2: b: *c refers to no anchor", "" },
		{ "a: &a\n- *a", "t:2: a: *a refers to no anchor", "" },
		{ "&a x\n---\n*a", "t:3: *a refers to no anchor", "" },
		{ "a: 1\n<<: text", "t:2: <<: expected a mapping, found 'text'", "" },
		{ "a: 1\n[b]: 2", "t:2: a key must be text", "" },
		{ "a: 1\nb: \"x\\0y\"", "t:2: b: the text holds a NUL", "" },
		{ "a: 1\nb: !!binary aGk=", "t:2: b: the tag", "" },
		{ "%TAG !e! tag:e\n---\na", "t:1: %TAG directives", "" },
		{ "a: [1,\n 2\nb: 3", "while parsing a flow sequence from line 1", "" },
		{ "a: 1\n# caf\xe9 noir\n", "t:2: this is not YAML or JSON text", "UTF-8" },
		{ "\177ELF\2\1", "t:1: this is not YAML or JSON text", "" },
		{ "a:\n\tb: 1", "t:2: bad YAML", "Line 2: Indent with spaces" },
		{ "a:\u00a01\nb: 2", "t:2: bad YAML", "" },
		{ "```yaml\na: 1\n```", "t:1: bad YAML", "" },
		{ "// note\n[\n{\n\"a\": 1}]", "t:4: bad YAML", "" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct error err = assert_refused(cases[i][0], cases[i][1]);

		assert_text_has(err.remedy, cases[i][2]);
	}
}

/* Appends PATTERN, in which %zu is the repetition's number, COUNT times. */
static void repeat(struct buffer *out, const char *pattern, size_t count)
{
	for (size_t i = 0; i < count; i++)
		buffer_printf(out, pattern, i);
}

static void sizes_are_accepted_up_to_each_limit(void **state)
{
	static const struct {
		const char *opening, *closing;
		size_t limit;
		const char *message;
	} cases[] = {
		{ "[", "]", YAML_MAX_DEPTH, "64 levels of nesting" },
		{ "- %zu\n", "", YAML_MAX_ITEMS, "1024 items" },
		{ "k%zu: 1\n", "", YAML_MAX_ITEMS, "1024 items" },
		{ "--- %zu\n", "", YAML_MAX_ITEMS, "1024 items" },
		{ "- [&a 1, &b 2]\n", "", YAML_MAX_ITEMS / 2, "1024 anchors" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		ARENA arena = { 0 };
		BUFFER text = { 0 };

		for (size_t count = cases[i].limit; count <= cases[i].limit + 1; count++) {
			text.length = 0;
			repeat(&text, cases[i].opening, count);
			repeat(&text, cases[i].closing, count);
			if (count == cases[i].limit)
				assert_non_null(parse(&arena, buffer_string(&text)));
		}
		assert_refused(buffer_string(&text), cases[i].message);
	}
}

static void aliases_count_as_if_written_out(void **state)
{
	BUFFER laughs = { 0 };
	BUFFER deep = { 0 };
	BUFFER wordy = { 0 };

	(void)state;
	buffer_append_string(&laughs, "- &a x\n");
	buffer_append_string(&deep, "- &a x\n");
	repeat(&laughs, "- &a [*a, *a, *a, *a, *a, *a, *a, *a, *a]\n", 9);
	repeat(&deep, "- &a [*a]\n", YAML_MAX_DEPTH);
	buffer_printf(&wordy, "- &a %0*d\n", YAML_MAX_BYTES / 64, 0);
	repeat(&wordy, "- *a\n", 64);
	assert_refused(buffer_string(&laughs), "t:7: over the limit of 250000 values");
	assert_refused(buffer_string(&deep), "t:64: over the limit of 64 levels");
	assert_refused(buffer_string(&wordy), "t:65: over the limit of 4194304 bytes");
}

static void endless_input_is_cut_off(void **state)
{
	ARENA arena = { 0 };
	BUFFER text = { 0 };
	struct error err;

	(void)state;
	repeat(&text, "%%TAG !tag%zu! some-long-prefix-to-get-there-sooner\n", 10000);
	assert_refused(buffer_string(&text), "over the limit of 131072 bytes");
	buffer_printf(&text, "%*s", YAML_MAX_BYTES, "");
	assert_refused(buffer_string(&text), "t is larger than the limit");
	assert_null(yaml_tree_load(&arena, "/dev/zero", &err));
	assert_text_has(err.message, "larger than the limit");
}

static void integers_are_exact_or_refused(void **state)
{
	static const struct {
		const char *text;
		int64_t number;
	} good[] = {
		{ "0", 0 },
		{ "+7", 7 },
		{ "-12", -12 },
		{ "0x1f", 31 },
		{ "0X1F", 31 },
		{ "-0x010", -16 },
		{ "'40'", 40 },
		{ "9223372036854775807", INT64_MAX },
		{ "-0x8000000000000000", INT64_MIN },
	};
	static const char *const bad[] = {
		"010",	"1.0", "1e3", "1_000", "0x",  "0b1",
		"' 1'", "1 2", "--1", "ten",   "[1]", "9223372036854775808",
	};
	ARENA arena = { 0 };
	struct error err;
	int64_t number = 5;

	(void)state;
	assert_true(yaml_integer(NULL, 0, 1, &number, &err));
	assert_int_equal(number, 5);
	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		assert_true(yaml_integer(parse(&arena, good[i].text), INT64_MIN, INT64_MAX, &number,
					 &err));
		assert_int_equal(number, good[i].number);
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_false(
			yaml_integer(parse(&arena, bad[i]), INT64_MIN, INT64_MAX, &number, &err));
	assert_false(yaml_integer(yaml_get(parse(&arena, "\nmax: 9"), "max"), 1, 8, &number, &err));
	assert_string_equal(err.message, "t:2: max: 9 is not from 1 to 8");
}

static void other_values_are_typed(void **state)
{
	ARENA arena = { 0 };
	const struct yaml_node *node =
		parse(&arena, "a: Yes\nb: off\nc: lsit\nd: [x, '']\ne: list");
	struct error err;
	const char *text;
	size_t choice;
	bool flag;

	(void)state;
	assert_true(yaml_bool(yaml_get(node, "a"), &flag, &err) && flag);
	assert_true(yaml_bool(yaml_get(node, "b"), &flag, &err) && !flag);
	assert_false(yaml_bool(yaml_get(node, "c"), &flag, &err));
	assert_true(yaml_choice(yaml_get(node, "e"), "lists array list", &choice, &err));
	assert_int_equal(choice, 2);
	assert_false(yaml_choice(yaml_get(node, "c"), "array list", &choice, &err));
	assert_string_equal(err.message, "t:3: c: unknown value 'lsit'; did you mean 'list'?");
	assert_false(yaml_string(yaml_get(node, "d"), &text, &err));
	assert_string_equal(err.message, "t:4: d: expected a single value, found a list");
	assert_false(yaml_string(&yaml_get(node, "d")->items[1], &text, &err));
	assert_string_equal(err.message, "t:4: d: the text is empty");
	assert_ptr_equal(yaml_as_sequence(yaml_get(node, "a")).items, yaml_get(node, "a"));
	assert_int_equal(yaml_as_sequence(yaml_get(node, "d")).count, 2);
	assert_int_equal(yaml_as_sequence(yaml_get(node, "absent")).count, 0);
}

static void keys_are_checked(void **state)
{
	static const char *const cases[][2] = {
		{ "name: 1\nfeilds: 2", "t:2: unknown key 'feilds'; did you mean 'fields'?" },
		{ "NAME: 1", "t:1: unknown key 'NAME'; did you mean 'name'?" },
		{ "name: 1\ncolour: 2", "t:2: unknown key 'colour'" },
		{ "name: 1\nmax fields: 2", "t:2: unknown key 'max fields'" },
		{ "\nmax: 1", "t:2: key 'name' is missing" },
		{ "[name]", "t:1: expected a mapping, found a list" },
	};
	ARENA arena = { 0 };
	struct error err;

	(void)state;
	assert_true(
		yaml_check_keys(parse(&arena, "{max: 1, name: 2}"), "name", "max fields", &err));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_false(
			yaml_check_keys(parse(&arena, cases[i][0]), "name", "max fields", &err));
		assert_string_equal(err.message, cases[i][1]);
	}
}

static void the_format_says_what_a_file_is(void **state)
{
	static const char *const cases[][3] = {
		{ "format: cephtrace-probes/2", "is newer than this program", "Upgrade cephtrace" },
		{ "format: cephtrace-profile/1", "this is a profile, not a probe spec",
		  "--profiles" },
		{ "format: cephtrace-probes/1.0", "expected cephtrace-probes/1, found", "" },
		{ "format: json", "expected cephtrace-probes/1, found 'json'", "" },
		{ "probes: []", "this is not a probe spec", "" },
		{ "Dear reader", "this is not a probe spec", "" },
	};
	ARENA arena = { 0 };
	struct error err;

	(void)state;
	assert_true(yaml_check_format(parse(&arena, "format: cephtrace-probes/1"),
				      "cephtrace-probes/1", &err));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_false(
			yaml_check_format(parse(&arena, cases[i][0]), "cephtrace-probes/1", &err));
		assert_text_has(err.message, cases[i][1]);
		assert_text_has(err.remedy, cases[i][2]);
	}
}

static void the_writer_quotes_what_could_be_misread(void **state)
{
	static const char *const cases[][2] = {
		{ "OSD::dequeue_op", "OSD::dequeue_op" },
		{ "12ab", "12ab" },
		{ "1234", "\"1234\"" },
		{ "12e4", "\"12e4\"" },
		{ "0b10", "\"0b10\"" },
		{ "0xac", "\"0xac\"" },
		{ "No", "\"No\"" },
		{ "", "\"\"" },
		{ "a:", "\"a:\"" },
		{ "a #b", "\"a #b\"" },
		{ "\"\\\u00e9", "\"\\\"\\\\\u00e9\"" },
		{ "a\n\xff\xef\xbf\xbf", "\"a%0A%FF%EF%BF%BF\"" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		BUFFER out = { 0 };
		struct yaml_writer writer = yaml_write_document(&out, false, YAML_BLOCK_SEQUENCE);

		yaml_write_text(&writer, NULL, cases[i][0]);
		assert_string_equal(buffer_string(&out) + strlen("- "), cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_way_to_save_a_file_gives_one_tree),
		cmocka_unit_test(surrogate_escapes_are_read_in_json),
		cmocka_unit_test(aliases_merges_nulls_and_documents_are_resolved),
		cmocka_unit_test(mistakes_name_their_line),
		cmocka_unit_test(sizes_are_accepted_up_to_each_limit),
		cmocka_unit_test(aliases_count_as_if_written_out),
		cmocka_unit_test(endless_input_is_cut_off),
		cmocka_unit_test(integers_are_exact_or_refused),
		cmocka_unit_test(other_values_are_typed),
		cmocka_unit_test(keys_are_checked),
		cmocka_unit_test(the_format_says_what_a_file_is),
		cmocka_unit_test(the_writer_quotes_what_could_be_misread),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
