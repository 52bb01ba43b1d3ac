/* From a profile's fields, through the steps that BPF runs, back to values. */

#include "tests/unit/assert_value.h"
#include "tests/unit/own_memory.h"

#define UNMAPPED ((void *)0x10000)

/* Laid out as libstdc++'s. */
struct string {
	const char *data;
	uint64_t length;
	char local[16];
};
#define STRING(base, offset, max)                                              \
	"{kind: bytes, data: [ptr, " base ", " #offset "], count: [u64, " base \
	", %d], inline: 32, max: " #max "}"

static void set_string(struct string *string, const char *text)
{
	string->length = strlen(text);
	string->data = string->length < sizeof(string->local)
			       ? memcpy(string->local, text, string->length)
			       : text;
}

static void test_neighbours_take_one_read_and_far_members_another(void **state)
{
	struct {
		int8_t small;
		uint8_t flags;
		int16_t medium;
		float ratio;
		char gap[4000];
		uint64_t large;
	} object = { -3, 0xb4, -300, 1.5f, "", UINT64_MAX };
	SCOPED(own_probe)
	probe = own_probe_create(
		"o: rdi", "a: [s8, o, 0], b: [u3@2, o, 1], c: [s3@5, o, 1], d: [s16, o, 2], "
			  "e: [f32, o, 4], f: [u64, o, 4008], g: [bool, o, 1], h: [addr, o, 8]");
	const struct value *values = own_probe_fire(probe, &object, 0);

	(void)state;
	assert_number(values[0], -3);
	assert_number(values[1], 5);
	assert_number(values[2], -3);
	assert_number(values[3], -300);
	assert_true(values[4].f == 1.5);
	assert_number(values[5], UINT64_MAX);
	assert_number(values[6], 1);
	assert_number(values[7], (uintptr_t)object.gap);
	assert_int_equal(probe->reads, 2);
	assert_true(probe->scratch->length < 100);
}

static void test_arguments_come_from_registers_pieces_memory_and_constants(void **state)
{
	uint32_t target = 77;
	const void *frame[] = { NULL, &target };
	SCOPED(own_probe)
	probe = own_probe_create(
		"low: rsi, high: [u32@32, rsi], spilled: [u64, rdi, 8], local: [addr, rdi, 16], k: "
		"-2",
		"a: [s32, low], b: [u32, high], c: [u32, spilled, 0], d: [u32, local, -8, 0], "
		"e: [u8, k], f: [u8, gone], g: [u8, gone, 0], h: [u8, k, 0]");
	const struct value *values = own_probe_fire(probe, frame, 0x00000009ffffffffull);

	(void)state;
	assert_number(values[0], -1);
	assert_number(values[1], 9);
	assert_number(values[2], 77);
	assert_number(values[3], 77);
	assert_number(values[4], 254);
	for (int i = 5; i < 8; i++)
		assert_state(values[i], UNKNOWN);
}

static void test_a_narrow_argument_keeps_its_own_sign_in_a_wider_field(void **state)
{
	SCOPED(own_probe)
	probe = own_probe_create("small: [u8, rdi], minus: [s8, rdi]",
				 "a: [s32, small], b: [s64, minus], c: [u32, minus]");
	const struct value *values = own_probe_fire(probe, (void *)0x12f0, 0);

	(void)state;
	assert_number(values[0], 240);
	assert_number(values[1], -16);
	assert_state(values[2], UNKNOWN);
}

static void test_what_cannot_be_read_is_unknown_and_the_rest_is_kept(void **state)
{
	uint64_t good = 5;
	const void *pointers[] = { NULL, UNMAPPED, &good };
	SCOPED(own_probe)
	probe = own_probe_create(
		"o: rdi", "a: [u64, o, 0, 8000], b: [u64, o, 8, 0], c: [u64, o, 8, 0, 0], "
			  "d: [u64, o, 16, 0], e: {kind: cstring, data: [ptr, o, 8], max: 9}");
	const struct value *values = own_probe_fire(probe, pointers, 0);

	(void)state;
	assert_state(values[0], UNKNOWN);
	assert_state(values[1], UNKNOWN);
	assert_state(values[2], UNKNOWN);
	assert_number(values[3], 5);
	assert_state(values[4], UNKNOWN);
	/* A null pointer is no fault. */
	assert_int_equal(probe->decoder.unreadable_blocks, 2);
	/* Nothing of a good hit lingers in the next. */
	assert_state(own_probe_fire(probe, NULL, 0)[3], UNKNOWN);
}

static void test_text_is_whole_up_to_its_limit_and_then_marked(void **state)
{
	SCOPED(own_probe)
	probe = own_probe_create(
		"s: rdi, c: rsi",
		"a: " STRING("s", 0, 20) ", b: {kind: cstring, data: [ptr, c], max: 5}", 8);
	const struct value *values;
	struct string string;

	(void)state;
	set_string(&string, "");
	values = own_probe_fire(probe, &string, (uintptr_t) "");
	assert_bytes(values[0], KNOWN, "");
	assert_bytes(values[1], KNOWN, "");
	set_string(&string, "fifteen letters");
	assert_bytes(own_probe_fire(probe, &string, 0)[0], KNOWN, "fifteen letters");
	assert_int_equal(probe->reads, 1);
	set_string(&string, "exactly twenty bytes");
	values = own_probe_fire(probe, &string, (uintptr_t) "12345");
	assert_bytes(values[0], KNOWN, "exactly twenty bytes");
	assert_bytes(values[1], KNOWN, "12345");
	set_string(&string, "exactly twenty bytes!");
	values = own_probe_fire(probe, &string, (uintptr_t) "123456");
	assert_bytes(values[0], CUT, "exactly twenty bytes");
	assert_bytes(values[1], CUT, "12345");
}

static void test_a_vector_with_impossible_bounds_is_unknown(void **state)
{
	int32_t numbers[] = { 1, -2, 3 };
	const char *start = (const char *)numbers;
	SCOPED(own_probe)
	probe = own_probe_create(
		"a: rdi, z: rsi",
		"v: {kind: array, data: [ptr, a], end: [ptr, z], stride: 4, max: 2, "
		"fields: {n: [s32, item, 0]}}");
	const struct value *list = own_probe_fire(probe, start, (uintptr_t)(start + 8));

	(void)state;
	assert_items(*list, KNOWN, 2);
	assert_number(list->items[1], -2);
	list = own_probe_fire(probe, start, (uintptr_t)(start + 12));
	assert_items(*list, CUT, 2);
	list = own_probe_fire(probe, NULL, 0);
	assert_items(*list, KNOWN, 0);
	assert_state(*own_probe_fire(probe, start, (uintptr_t)(start + 6)), UNKNOWN);
	assert_state(*own_probe_fire(probe, start + 8, (uintptr_t)start), UNKNOWN);
}

/* As an OSD's request: a message of one of several types, and a timeline of named events. */
static void test_a_branch_on_the_message_type_and_a_vector_of_strings(void **state)
{
	struct event {
		uint64_t stamp;
		struct string name;
	} events[3] = { { .stamp = 10 }, { .stamp = 20 }, { .stamp = 30 } };
	struct {
		uint64_t type;
		const void *body;
	} message = { 112, &(uint32_t){ 99 } };
	const void *request[] = { &message, events, events + 3 };
	SCOPED(own_probe)
	probe = own_probe_create(
		"r: rdi",
		"type: [u16, r, 0, 0], "
		"op: {kind: case, when: type, in: [42], fields: {x: [u8, r, 0, 8, 900, 0]}}, "
		"rep: {kind: case, when: type, in: [113, 112], fields: {y: [u32, r, 0, 8, 0]}}, "
		"events: {kind: array, data: [ptr, r, 8], end: [ptr, r, 16], stride: 40, max: 64, "
		"fields: {stamp: [u64, item, 0], name: " STRING("item", 8, 64) "}}",
		16);
	const struct value *values;

	(void)state;
	set_string(&events[0].name, "queued_for_pg");
	set_string(&events[1].name, "waiting for peered");
	set_string(&events[2].name, "done");
	values = own_probe_fire(probe, request, 0);
	assert_state(values[1], ABSENT);
	assert_number(values[2].items[0], 99);
	assert_items(values[3], KNOWN, 3);
	assert_bytes(values[3].items[1], KNOWN, "queued_for_pg");
	assert_number(values[3].items[2], 20);
	assert_bytes(values[3].items[3], KNOWN, "waiting for peered");
	assert_bytes(values[3].items[5], KNOWN, "done");
	/* The request, the message, its pointer and body, the vector, and the one long name. */
	assert_int_equal(probe->reads, 6);
}

struct node {
	const struct node *next;
	const char *const *raw;
	uint32_t offset, length;
};

#define BUFFER_LISTS(max)                                                                     \
	"lists: {kind: array, data: [ptr, a], count: [u64, n], stride: 24, max: 8, fields: {" \
	"nodes: {kind: list, data: [ptr, item, 0], end: [addr, item, 0], next: 0, max: " #max \
	", fields: {bytes: {kind: bytes, data: [ptr, item, 8, 0], skip: [u32, item, 16], "    \
	"count: [u32, item, 20], max: 8192}}}}}, after: [u64, n]"

/* As a vector of transactions, each with its ops in a buffer list. */
static void test_lists_within_an_array(void **state)
{
	const char *raw = "abcdefgh";
	struct node heads[3];
	struct node second = { &heads[0], &raw, 5, 3 }, first = { &second, &raw, 1, 2 };
	struct node endless = { &endless, &raw, 0, 1 };
	SCOPED(own_probe) probe = own_probe_create("a: rdi, n: rsi", BUFFER_LISTS(3));
	const struct value *lists;

	(void)state;
	heads[0].next = &first;
	heads[1].next = &heads[1];
	heads[2].next = &endless;
	lists = own_probe_fire(probe, heads, 3)->items;
	assert_items(lists[0], KNOWN, 2);
	assert_bytes(lists[0].items[0], KNOWN, "bc");
	assert_bytes(lists[0].items[1], KNOWN, "fgh");
	assert_items(lists[1], KNOWN, 0);
	assert_items(lists[2], CUT, 3);
	second.next = UNMAPPED;
	lists = own_probe_fire(probe, heads, 1)->items;
	assert_state(lists[0], CUT);
	assert_bytes(lists[0].items[1], KNOWN, "fgh");
}

static void test_a_hit_that_is_too_large_says_so(void **state)
{
	static const char bytes[8192];
	const char *raw = bytes;
	struct node endless = { &endless, &raw, 0, sizeof(bytes) }, head = { .next = &endless };
	SCOPED(own_probe) probe = own_probe_create("a: rdi, n: rsi", BUFFER_LISTS(200));
	const struct value *values = own_probe_fire(probe, &head, 1);

	(void)state;
	assert_true(probe->scratch->header.truncated);
	assert_items(values[0].items[0], CUT, 4);
	assert_int_equal(values[0].items[0].items[2].length, sizeof(bytes));
	assert_state(values[0].items[0].items[3], UNKNOWN);
	assert_number(values[1], 1);
}

static void test_the_decoder_invents_nothing_from_a_hit_that_ends_early(void **state)
{
	const char *raw = "abcdefgh";
	struct node head, only = { &head, &raw, 0, 8 };
	SCOPED(own_probe) probe = own_probe_create("a: rdi, n: rsi", BUFFER_LISTS(3));
	size_t whole;

	(void)state;
	head.next = &only;
	own_probe_fire(probe, &head, 1);
	whole = probe->scratch->length - sizeof(struct hit_header);
	for (size_t length = 0; length < whole; length++) {
		SCOPED_FREE void *body =
			memcpy(memory_alloc(length, 1),
			       probe->scratch->hit + sizeof(struct hit_header), length);
		const struct value *lists = hit_decode(&probe->decoder, probe->plan, body, length);

		if (!value_present(lists))
			continue;
		assert_int_not_equal(lists->items[0].state, VALUE_KNOWN);
		if (lists->items[0].length && value_present(&lists->items[0].items[0]))
			assert_bytes(lists->items[0].items[0], KNOWN, "abcdefgh");
	}
}

static void test_plans_are_shared_only_if_they_mean_the_same(void **state)
{
	SCOPED(own_probe) one = own_probe_create("o: rdi", "a: [u32, o, 8], b: [u32, o, 12]");
	SCOPED(own_probe) same = own_probe_create("p: rdi", "a: [u32, p, 8], b: [u32, p, 12]");
	SCOPED(own_probe) swapped = own_probe_create("o: rdi", "a: [u32, o, 12], b: [u32, o, 8]");
	SCOPED(own_probe) moved = own_probe_create("o: rsi", "a: [u32, o, 8], b: [u32, o, 12]");

	(void)state;
	assert_true(plan_equals(one->plan, same->plan));
	assert_false(plan_equals(one->plan, swapped->plan));
	assert_false(plan_equals(one->plan, moved->plan));
}

static void test_a_probe_with_too_many_steps_is_refused(void **state)
{
	SCOPED(own_probe) probe = own_probe_create("o: rdi", "a: [u8, o, 0]");
	struct probe wide = *probe->profile->probes;
	struct field fields[PLAN_MAX_STEPS];
	struct error err;

	(void)state;
	for (size_t i = 0; i < PLAN_MAX_STEPS; i++) {
		fields[i] = wide.fields.items[0];
		fields[i].value.offsets[0] = 1000 * (int32_t)i;
	}
	wide.fields = (struct field_list){ fields, PLAN_MAX_STEPS };
	assert_null(plan_compile(probe->profile, &wide, wide.sites, &err));
	assert_text_has(err.message, "more than 127 steps");
	wide.fields.count--;
	plan_destroy(plan_compile(probe->profile, &wide, wide.sites, &err));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_neighbours_take_one_read_and_far_members_another),
		cmocka_unit_test(test_arguments_come_from_registers_pieces_memory_and_constants),
		cmocka_unit_test(test_a_narrow_argument_keeps_its_own_sign_in_a_wider_field),
		cmocka_unit_test(test_what_cannot_be_read_is_unknown_and_the_rest_is_kept),
		cmocka_unit_test(test_text_is_whole_up_to_its_limit_and_then_marked),
		cmocka_unit_test(test_a_vector_with_impossible_bounds_is_unknown),
		cmocka_unit_test(test_a_branch_on_the_message_type_and_a_vector_of_strings),
		cmocka_unit_test(test_lists_within_an_array),
		cmocka_unit_test(test_a_hit_that_is_too_large_says_so),
		cmocka_unit_test(test_the_decoder_invents_nothing_from_a_hit_that_ends_early),
		cmocka_unit_test(test_plans_are_shared_only_if_they_mean_the_same),
		cmocka_unit_test(test_a_probe_with_too_many_steps_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
