#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "schema/profile/profile_load.h"
#include "schema/profile/profile_match.h"
#include "schema/profile/profile_save.h"
#include "schema/yaml/yaml_tree.h"
#include "tests/unit/assert_text.h"

#define GOLDEN "tests/golden/format-1/profile.yaml"
#define WRITTEN "tests/golden/format-1/profile-written.yaml"	     /* the same, in our layout */
#define SPELLED_OUT "tests/golden/format-1/profile-spelled-out.yaml" /* with no defaults */
#define MISTAKES "tests/golden/format-1/profile-mistakes.yaml"
#define WITH_LISTS "tests/golden/format-2/profile.yaml" /* in our layout */
#define LIST_MISTAKES "tests/golden/format-2/profile-mistakes.yaml"
#define BUFFER RELEASED_BY(buffer_release) struct buffer
#define HEADER "format: cephtrace-profile/1\nbuild_id: ab\narchitecture: aarch64\nfile: f\n"
#define ONE_PROBE                                                                            \
	HEADER "probes:\n- {name: p, source: s, group: g, function: f, sites: [{offset: 0, " \
	       "bytes: aa}], fields: "

static struct buffer contents(const char *path)
{
	struct buffer text = { 0 };
	struct error err;

	assert_true(buffer_read_file(&text, path, SIZE_MAX, &err));
	return text;
}

static struct profile *parse(const char *text)
{
	struct error err;
	struct profile *profile = profile_parse(text, strlen(text), "t", &err);

	if (!profile) {
		fail_msg("%s", err.message);
		abort();
	}
	return profile;
}

static struct profile *golden(void)
{
	BUFFER text = contents(GOLDEN);

	return parse(buffer_string(&text));
}

static struct error assert_refused(const char *text, const char *message)
{
	struct error err;
	SCOPED(profile) profile = profile_parse(text, strlen(text), "t", &err);

	if (profile)
		fail_msg("accepted instead of \"%s\"", message);
	assert_text_has(err.message, message);
	return err;
}

static void assert_formats_as(const struct profile *profile, const char *expected)
{
	BUFFER text = { 0 };

	profile_format(profile, &text);
	assert_string_equal(buffer_string(&text), expected);
}

/* Replaces the first FROM, or every one. Returns the line of the first. */
static unsigned replace(struct buffer *text, const char *from, const char *to, bool everywhere)
{
	const char *rest = buffer_string(text), *found = strstr(rest, from);
	struct buffer edited = { 0 };
	unsigned line = 1;

	assert_non_null(found);
	for (const char *c = rest; c < found; c++)
		line += *c == '\n';
	for (; found; found = everywhere ? strstr(rest, from) : NULL) {
		buffer_printf(&edited, "%.*s%s", (int)(found - rest), rest, to);
		rest = found + strlen(from);
	}
	buffer_append_string(&edited, rest);
	buffer_release(text);
	*text = edited;
	return line;
}

static void assert_ref(const struct ref *ref, enum scalar_kind kind, unsigned bits,
		       const char *base, size_t offset_count, int32_t last_offset)
{
	assert_int_equal(ref->type.kind, kind);
	assert_int_equal(ref->type.bits, bits);
	assert_string_equal(ref->base, base);
	assert_int_equal(ref->offset_count, offset_count);
	assert_int_equal(offset_count ? ref->offsets[offset_count - 1] : 0, last_offset);
}

static void the_header_and_sites_reach_the_model(void **state)
{
	SCOPED(profile) profile = golden();
	const struct probe *probe = profile_find_probe(profile, "client.start");
	const struct argument *arguments = probe->sites[0].arguments;
	int64_t number = 0;

	(void)state;
	assert_int_equal(profile->probe_count, 5);
	assert_null(profile_find_probe(profile, "client"));
	assert_true(profile_find_constant(profile, "no_pool", &number) && number == -1);
	assert_false(profile_find_constant(profile, "absent", &number));
	assert_int_equal(probe->sites[0].file_offset, 0x1234f4);
	assert_int_equal(probe->sites[0].byte_count, 4);
	assert_memory_equal(probe->sites[0].bytes, "\x41\x57\x41\x56", 4);
	assert_ref(&arguments[0].location, SCALAR_UNSIGNED, 64, "rdi", 0, 0);
	assert_true(arguments[2].is_constant && !arguments[3].is_constant);
	assert_ref(&arguments[3].location, SCALAR_UNSIGNED, 32, "rsp", 1, 8);
	assert_int_equal(probe->sites[1].arguments[1].constant, -2);
}

static void fields_reach_the_model(void **state)
{
	SCOPED(profile) profile = golden();
	const struct field_list *fields = &profile->probes[0].fields;
	const struct field *object = field_list_find(fields, "object");
	const struct field *ops = field_list_find(fields, "ops"), *call = &ops->fields.items[1];
	const struct field *input = &call->fields.items[0];

	(void)state;
	assert_ref(&field_list_find(fields, "client")->value, SCALAR_SIGNED, 64, "this", 2, 1352);
	assert_ref(&field_list_find(fields, "flags")->value, SCALAR_UNSIGNED, 3, "op", 1, 12);
	assert_int_equal(field_list_find(fields, "flags")->value.type.shift, 5);
	assert_ref(&field_list_find(fields, "paused")->value, SCALAR_BOOL, 8, "op", 1, 14);
	assert_ref(&field_list_find(fields, "load")->value, SCALAR_FLOAT, 64, "op", 1, 24);
	assert_int_equal(field_list_find(fields, "state")->enumerators[2].number, 255);
	assert_int_equal(field_list_find(fields, "fsid")->fixed_count, 16);
	assert_int_equal(field_list_find(fields, "reason")->kind, FIELD_CSTRING);
	assert_int_equal(field_list_find(fields, "waiters")->next_offset, -16);
	assert_true(object->kind == FIELD_BYTES && object->inline_bytes == 32);
	assert_ref(&object->data, SCALAR_POINTER, 64, "op", 1, 48);
	assert_ref(&object->count, SCALAR_UNSIGNED, 64, "op", 1, 56);
	assert_true(ops->kind == FIELD_ARRAY && ops->stride == 152 && ops->max == 32);
	assert_true(call->kind == FIELD_CASE && call->match_count == 2 && call->matches[1] == 5122);
	assert_int_equal(input->kind, FIELD_LIST);
	assert_ref(&input->end, SCALAR_ADDRESS, 64, REF_ITEM, 1, 48);
	assert_ref(&input->fields.items[0].skip, SCALAR_UNSIGNED, 32, REF_ITEM, 1, 16);
}

static void defaults_and_spans_reach_the_model(void **state)
{
	SCOPED(profile) profile = golden();
	const struct probe *begin = profile_find_probe(profile, "begin");
	const struct probe *done = profile_find_probe(profile, "cache.done");
	const struct probe *idle = profile_find_probe(profile, "osd.idle");
	const struct probe_span *held = profile_find_span(profile, "held");
	const struct probe_span *between = profile_find_span(profile, "between");

	(void)state;
	assert_string_equal(begin->source, "user");
	assert_string_equal(done->source, "user");
	assert_string_equal(done->group, "user");
	assert_string_equal(idle->source, "osd");
	assert_string_equal(idle->group, "osd");
	assert_int_equal(idle->sites[0].semaphore_offset, 0x4010);
	assert_int_equal(begin->fields.items[1].kind, FIELD_BYTES);
	assert_int_equal(begin->fields.items[3].kind, FIELD_CASE);
	assert_int_equal(begin->fields.items[3].fields.items[0].kind, FIELD_LIST);
	assert_int_equal(done->fields.items[3].kind, FIELD_ARRAY);
	assert_string_equal(held->ends.items[0], "cache.done");
	assert_true(held->key.count == 2 && held->drops_lone_ends);
	assert_true(!between->key.count && !between->drops_lone_ends);
}

static void a_profile_that_spells_all_out_means_the_same(void **state)
{
	struct error err;
	SCOPED(profile) profile = profile_load(WRITTEN, &err);
	SCOPED(profile) other = profile_load(SPELLED_OUT, &err);

	(void)state;
	assert_int_equal(other->probe_count, 2);
	for (size_t i = 0; i < other->probe_count; i++)
		assert_true(probes_are_equal(&profile->probes[i], &other->probes[i]));
}

static void assert_same_order(const struct field_list *a, const struct field_list *b)
{
	assert_int_equal(a->count, b->count);
	for (size_t i = 0; i < a->count; i++) {
		assert_true(fields_are_equal(&a->items[i], &b->items[i]));
		assert_same_order(&a->items[i].fields, &b->items[i].fields);
	}
}

static void append_random_fields(struct buffer *text, unsigned *seed, int depth)
{
	buffer_append_string(text, "{k: [u8, x]");
	for (int i = 0, count = rand_r(seed) % 5, swap = rand_r(seed) % 6 == 0; i < count; i++) {
		buffer_printf(text, ", f%d: ", i ^ swap);
		if (depth < 2 && rand_r(seed) % 4 == 0) {
			buffer_append_string(text, "{when: k, in: 1, fields: ");
			append_random_fields(text, seed, depth + 1);
			buffer_append_char(text, '}');
		} else {
			buffer_printf(text, "[u8, x, %d]", rand_r(seed) % 8 == 0);
		}
	}
	buffer_append_char(text, '}');
}

/* The last round has more lists than a document can have anchors. */
static void sharing_changes_no_field_and_no_order(void **state)
{
	unsigned seed = 1;

	(void)state;
	for (int round = 0; round <= 50; round++) {
		BUFFER text = { 0 };
		SCOPED(profile) first = NULL;
		SCOPED(profile) second = NULL;

		buffer_append_string(&text, HEADER "probes:");
		for (int i = 0; i < (round < 50 ? 30 : 1000); i++) {
			buffer_printf(&text,
				      "\n- name: a.p%d\n  function: f\n"
				      "  sites: [{offset: 0, bytes: aa}]\n  fields: ",
				      i);
			append_random_fields(&text, &seed, 0);
		}
		first = parse(buffer_string(&text));
		text.length = 0;
		profile_format(first, &text);
		assert_text_has(buffer_string(&text), ": *");
		second = parse(buffer_string(&text));
		for (size_t i = 0; i < first->probe_count; i++)
			assert_same_order(&first->probes[i].fields, &second->probes[i].fields);
	}
}

static void edited_files_load_the_same(void **state)
{
	static const char *const edits[][2] = {
		{ "format", "format" },
		{ "format", "\ufeff# A note\n---\nformat" },
		{ "\n", "\r\n" },
		{ "\n", "  # note\n\n" },
		{ "  ", "    " },
		{ "45942077dca8", "45942077DCA8" },
		{ "0x2abc10", "0X2ABC10" },
		{ "0x1234f4", "1193204" },
		{ "48 89 e5 41", "4889E541" },
		{ "5121", "0x1401" },
		{ "op: rdx", "op: [u64, rdx]" },
		{ "s4,", "s4@0," },
		{ "[u64, op, 1040]", "\n    - u64\n    - 'op'\n    - 1040" },
		{ "[u64, op, 1040]", "{value: [u64, op, 1040], kind: scalar}" },
		{ "source: client\n  group: client", "group: &c client\n  <<: {source: *c}" },
	};
	BUFFER canonical = contents(WRITTEN);

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(edits); i++) {
		BUFFER text = contents(GOLDEN);
		SCOPED(profile) profile = NULL;

		replace(&text, edits[i][0], edits[i][1], true);
		/* Wider indentation must move the keys that follow a dash too. */
		if (!strcmp(edits[i][0], "  "))
			replace(&text, "- name", "-   name", true);
		profile = parse(buffer_string(&text));
		assert_formats_as(profile, buffer_string(&canonical));
	}
}

static void cases_written_first_follow_their_selector(void **state)
{
	SCOPED(profile)
	profile = parse(ONE_PROBE "{a: &a {kind: case, when: c, in: 1, fields: {}}, b: *a, "
				  "c: [bool, x], d: [u8, x], e: *a}}");
	const struct field_list *fields = &profile->probes[0].fields;

	(void)state;
	assert_int_equal(fields->count, 5);
	for (size_t i = 0; i < fields->count; i++)
		assert_int_equal(*fields->items[i].name, "cabde"[i]);
}

static void check_mistakes(const char *golden, const char *path)
{
	RELEASED_BY(arena_release) struct arena arena = { 0 };
	struct error err;
	const struct yaml_node *mistakes = yaml_next(yaml_tree_load(&arena, path, &err), NULL);

	assert_non_null(yaml_next(mistakes, NULL));
	YAML_FOR_EACH(mistake, mistakes) {
		BUFFER text = contents(golden);
		const char *to = yaml_get(mistake, "to")->text;
		/* To format 1, format 2 is the one that is too new. */
		int64_t line = replace(&text, yaml_get(mistake, "from")->text,
				       strcmp(to, "profile/2") ? to : "profile/3", false);

		assert_true(yaml_integer(yaml_get(mistake, "line"), 1, INT_MAX, &line, &err));
		err = assert_refused(buffer_string(&text), yaml_get(mistake, "says")->text);
		assert_text_has(err.message, arena_printf(&arena, "t:%d: ", (int)line));
	}
}

static void every_mistake_names_its_line(void **state)
{
	(void)state;
	check_mistakes(GOLDEN, MISTAKES);
	check_mistakes(WITH_LISTS, LIST_MISTAKES);
}

static void lists_are_written_as_they_were_read(void **state)
{
	BUFFER text = contents(WITH_LISTS);
	BUFFER written = { 0 };
	SCOPED(profile) profile = parse(buffer_string(&text));

	(void)state;
	assert_int_equal(profile_find_list(profile, "requests")->steps[1].element_offset, -24);
	profile_format(profile, &written);
	assert_string_equal(buffer_string(&written), buffer_string(&text));
}

static void nesting_is_accepted_up_to_its_limits(void **state)
{
	static const struct {
		const char *level;
		size_t limit;
	} cases[] = {
		{ "{k: [u8, x], c: {kind: case, when: k, in: 1, fields: ", FIELD_MAX_DEPTH },
		{ "{l: {kind: list, data: [ptr, x], next: 0, max: 1, fields: ",
		  FIELD_MAX_LOOP_DEPTH },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		BUFFER text = { 0 };
		BUFFER deeper = { 0 };

		buffer_append_string(&text, ONE_PROBE "{} }");
		buffer_printf(&deeper, "%s{} }}", cases[i].level);
		for (size_t depth = 0; depth <= cases[i].limit; depth++) {
			profile_destroy(parse(buffer_string(&text)));
			replace(&text, "{} ", buffer_string(&deeper), false);
		}
		assert_refused(buffer_string(&text), "levels of");
	}
}

static void other_files_are_recognised(void **state)
{
	struct error err = assert_refused("{\"version\": \"17.2.6\", \"/usr/bin/ceph-osd\": "
					  "{\"func2pc\": {\"OSD::dequeue_op\": 4096}}}",
					  "DWARF JSON file");

	(void)state;
	assert_text_has(err.remedy, "cephtrace-symgen -o DIR BINARY");
	assert_refused("[]", "holds no profile");
	assert_refused("[1]", "this is not a profile");
	assert_refused(HEADER, "key 'probes' is missing");
	assert_refused(HEADER "probes:\n", "probes: expected a list, found nothing");
	assert_refused(HEADER "probes: []\n---\n" HEADER "probes: []", "t holds 2 profiles");
	assert_null(profile_load("tests/absent.yaml", &err));
	assert_int_equal(err.code, ENOENT);
}

/* Seeded, so that a failure can be repeated. */
static void whatever_loads_is_written_and_read_back(void **state)
{
	static const char symbols[] = "0189afuxs@-&*:,[]{}\"#\n \\\xc3";
	BUFFER original = contents(GOLDEN);
	size_t accepted = 0;
	unsigned seed = 1;

	(void)state;
	for (int round = 0; round < 2000; round++) {
		BUFFER text = { 0 };
		SCOPED(profile) first = NULL;
		SCOPED(profile) second = NULL;
		struct error err;

		buffer_append(&text, original.bytes, original.length);
		text.bytes[rand_r(&seed) % text.length] = symbols[rand_r(&seed) % sizeof(symbols)];
		if (round % 4 == 0)
			text.length = rand_r(&seed) % text.length;
		first = profile_parse(text.bytes, text.length, "t", &err);
		if (!first) {
			assert_memory_equal(err.message, "t:", 2);
			continue;
		}
		accepted++;
		text.length = 0;
		profile_format(first, &text);
		second = parse(buffer_string(&text));
		assert_formats_as(second, buffer_string(&text));
	}
	assert_in_range(accepted, 50, 1000);
}

static int make_folder(void **state)
{
	char folder[] = "/tmp/cephtrace-test-XXXXXX";

	if (!mkdtemp(folder))
		return -1;
	*state = memory_printf("%s/profile", folder);
	return 0;
}

/* Fails if a draft was left beside the file. */
static int remove_folder(void **state)
{
	SCOPED_FREE char *path = *state;

	unlink(path);
	*strrchr(path, '/') = '\0';
	return rmdir(path);
}

static void several_profiles_survive_both_syntaxes(void **state)
{
	static const char nothing[] = HEADER "probes: []  # This file has nothing to probe.\n";
	SCOPED(profile) full = golden();
	SCOPED(profile) empty = parse(nothing);
	const struct profile *profiles[] = { full, empty };
	RELEASED_BY(profile_list_release) struct profile_list list = { 0 };
	BUFFER canonical = contents(WRITTEN);
	mode_t mask = umask(077);
	struct stat status;
	struct error err;

	for (enum profile_syntax syntax = PROFILE_YAML; syntax <= PROFILE_JSON; syntax++) {
		assert_true(profile_save(profiles, 2, syntax, *state, &err));
		assert_true(profile_list_load(&list, *state, &err));
		assert_int_equal(list.count, 2 * syntax + 2);
		assert_formats_as(list.items[2 * syntax], buffer_string(&canonical));
		assert_formats_as(list.items[2 * syntax + 1], nothing);
	}
	umask(mask);
	assert_int_equal(stat(*state, &status), 0);
	assert_int_equal(status.st_mode & 0777, 0644);
}

static void a_failed_save_keeps_the_old_file(void **state)
{
	SCOPED(profile) profile = golden();
	const struct profile *profiles[] = { profile };
	SCOPED(profile) kept = NULL;
	struct error err;

	assert_true(profile_save(profiles, 1, PROFILE_JSON, *state, &err));
	assert_false(profile_save(profiles, 1, PROFILE_YAML, "tests/absent/profile", &err));
	assert_int_equal(err.code, ENOENT);
	assert_false(profile_save(profiles, 0, PROFILE_YAML, *state, &err));
	profile->probes[0].site_count = 0;
	assert_false(profile_save(profiles, 1, PROFILE_YAML, *state, &err));
	assert_text_has(err.message, "at least one site");
	kept = profile_load(*state, &err);
	assert_int_equal(kept ? kept->probes[0].site_count : 0, 2);
}

static void streams_are_written_to_and_not_replaced(void **state)
{
	SCOPED(profile) profile = golden();
	const struct profile *profiles[] = { profile };
	BUFFER canonical = contents(WRITTEN);
	char received[16384];
	struct error err;
	bool saved;
	SCOPED_FD output = dup(STDOUT_FILENO);
	SCOPED_FD fifo = mkfifo(*state, 0600) ? -1 : open(*state, O_RDWR | O_NONBLOCK);
	SCOPED_FREE char *by_number = memory_printf("/dev/fd/%d", fifo);
	const char *paths[] = { *state, by_number, "-" };

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		fflush(stdout);
		dup2(fifo, STDOUT_FILENO);
		saved = profile_save(profiles, 1, PROFILE_YAML, paths[i], &err);
		dup2(output, STDOUT_FILENO);
		assert_true(saved);
		assert_int_equal(read(fifo, received, sizeof(received)), canonical.length);
		assert_memory_equal(received, canonical.bytes, canonical.length);
	}
}

#define FOLDER_TEST(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_header_and_sites_reach_the_model),
		cmocka_unit_test(fields_reach_the_model),
		cmocka_unit_test(defaults_and_spans_reach_the_model),
		cmocka_unit_test(a_profile_that_spells_all_out_means_the_same),
		cmocka_unit_test(sharing_changes_no_field_and_no_order),
		cmocka_unit_test(edited_files_load_the_same),
		cmocka_unit_test(cases_written_first_follow_their_selector),
		cmocka_unit_test(every_mistake_names_its_line),
		cmocka_unit_test(lists_are_written_as_they_were_read),
		cmocka_unit_test(nesting_is_accepted_up_to_its_limits),
		cmocka_unit_test(other_files_are_recognised),
		cmocka_unit_test(whatever_loads_is_written_and_read_back),
		FOLDER_TEST(several_profiles_survive_both_syntaxes),
		FOLDER_TEST(a_failed_save_keeps_the_old_file),
		FOLDER_TEST(streams_are_written_to_and_not_replaced),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
