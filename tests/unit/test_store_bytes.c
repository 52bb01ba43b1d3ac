/* The quick ways to read numbers and to check a checksum agree with the plain ones. */
#include "schema/base/hash_map.h"
#include "schema/base/memory.h"
#include "schema/base/scoped.h"
#include "tests/unit/assert_text.h"
#include "tracer/store/codec/chunk_header.h"
#include "tracer/store/codec/column_reader.h"
#include "tracer/store/codec/varints.h"

#define MAX_BYTES 200
#define MAX_AT_ONCE 70

static uint64_t draw(uint64_t seed, uint64_t index)
{
	return hash_key_mix((struct hash_key){ seed, index, 1 });
}

/* Exactly LENGTH of them, so that the sanitizer sees a read past the end. */
static uint8_t *draw_bytes(uint64_t seed, size_t length)
{
	static const unsigned top_bits_in_16[] = { 0, 1, 4, 8, 12, 15 };
	unsigned tops = top_bits_in_16[draw(seed, ~0ull) % ARRAY_SIZE(top_bits_in_16)];
	bool only_short = draw(seed, ~1ull) % 2;
	uint8_t *bytes = memory_alloc(length, 1);

	for (size_t i = 0; i < length; i++) {
		bool goes_on = draw(seed, i) % 16 < tops && !(only_short && i && bytes[i - 1] >> 7);

		bytes[i] = (draw(seed, i) >> 32 & 0x7f) | goes_on << 7;
	}
	return bytes;
}

static void any_bytes_give_the_same_varints_in_batches_of_any_size(void **state)
{
	(void)state;
	for (uint64_t seed = 0; seed < 5000; seed++) {
		size_t length = 1 + seed % MAX_BYTES;
		SCOPED_FREE uint8_t *bytes = draw_bytes(seed, length);
		struct cursor quick = cursor_over(bytes, length), plain = quick;
		uint64_t base = draw(~seed, 0);
		unsigned shift = draw(~seed, 1) % 64;

		for (uint64_t turn = 2; !plain.failed; turn++) {
			size_t wanted = draw(~seed, turn) % MAX_AT_ONCE, count = 0;
			SCOPED_FREE uint64_t *numbers =
				memory_alloc(wanted + VARINTS_SLACK, sizeof(*numbers));
			size_t taken = varints_take(&quick, numbers, wanted, base, shift);

			for (; count < wanted; count++) {
				uint64_t varint = cursor_varint(&plain);

				if (plain.failed)
					break;
				assert_int_equal(numbers[count], base + (varint << shift));
			}
			assert_int_equal(taken, count);
			assert_ptr_equal(quick.next, plain.next);
			assert_int_equal(quick.failed, plain.failed);
		}
	}
}

/* Mostly with references that are valid, and zeros early on, as a writer makes them. */
static struct numbers_reader draw_series(uint64_t seed, uint8_t *bytes, size_t length,
					 uint64_t *palette, size_t palette_size)
{
	static const unsigned byte_counts[] = { 1, 2, 3, 5, 5, 5, 6, 128, 129, 256 };
	static const enum numbers_encoding encodings[] = { NUMBERS_OFFSETS, NUMBERS_OFFSETS,
							   NUMBERS_PALETTE, NUMBERS_DELTAS };
	unsigned byte_count = byte_counts[draw(~seed, 0) % ARRAY_SIZE(byte_counts)];
	size_t zeros_until = draw(~seed, 1) % 2 ? length : 8;

	for (size_t i = 0; i < length; i++)
		bytes[i] = draw(seed, i) % byte_count ?: i >= zeros_until;
	for (size_t i = 0; i < palette_size; i++)
		palette[i] = draw(~seed, 2) % 2 ? i : draw(seed, ~i) % 5;
	return (struct numbers_reader){
		.cursor = cursor_over(bytes, length),
		.encoding = encodings[draw(~seed, 3) % ARRAY_SIZE(encodings)],
		.base = draw(~seed, 4) % 4 == 0,
		.shift = draw(~seed, 5) % 4 == 0,
		.palette = (const uint8_t *)palette,
		.palette_size = palette_size,
	};
}

/* Until the first value that is malformed or missing. Returns how many batches the codes gave. */
static size_t take_both(uint64_t seed, struct column_reader *quick, struct column_reader *plain)
{
	size_t covered = 0, wanted, count;
	uint64_t turn = 6;

	do {
		struct value got[BLOCK_VALUES], expected[BLOCK_VALUES];

		wanted = draw(~seed, turn++) % (BLOCK_VALUES + 1);
		covered += byte_codes_cover(&quick->codes, &quick->numbers);
		count = column_reader_take(plain, expected, wanted, 1);
		assert_int_equal(column_reader_take(quick, got, wanted, 1), count);
		assert_memory_equal(got, expected, count * sizeof(got[0]));
	} while (count == wanted);
	return covered;
}

static void any_series_gives_the_same_values_with_byte_codes(void **state)
{
	static const enum column_id ids[] = { COLUMN_KIND, COLUMN_WRITE, COLUMN_OSD };
	struct value entries[] = { value_string("a"), value_string("bc"), value_string(""),
				   value_string("def") };
	size_t covered[ARRAY_SIZE(ids)] = { 0 };

	(void)state;
	for (uint64_t seed = 0; seed < 30000; seed++) {
		size_t length = 1 + draw(seed, ~0ull) % MAX_BYTES, which = seed % ARRAY_SIZE(ids);
		SCOPED_FREE uint8_t *bytes = memory_alloc(length, 1);
		struct expansion expansion = { 0 };
		uint64_t palette[5];
		struct column_reader plain = {
			.column = &columns[ids[which]],
			.states = { .encoding = NUMBERS_CONSTANT, .base = VALUE_KNOWN },
			.numbers = draw_series(seed, bytes, length, palette, ARRAY_SIZE(palette)),
			.dictionary = { entries, ARRAY_SIZE(entries) },
		};
		struct column_reader quick = plain;

		quick.codes = byte_codes_of(&quick.numbers, quick.column->type, &quick.dictionary,
					    &expansion);
		covered[which] += take_both(seed, &quick, &plain);
		arena_release(&expansion.arena);
	}
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		assert_true(covered[i] > 1000);
}

static void a_checksum_holds_until_any_byte_changes(void **state)
{
	(void)state;
	assert_true(trace_checksum_is("", 0, 0x811c9dc5));
	assert_true(trace_checksum_is("foobar", 6, 0xbf9cf968)); /* FNV's published example */
	for (size_t length = 1; length < 20; length++) {
		SCOPED_FREE uint8_t *bytes = draw_bytes(length, length);
		uint32_t checksum = trace_checksum(bytes, length);

		assert_true(trace_checksum_is(bytes, length, checksum));
		for (size_t bit = 0; bit < 8 * length; bit++) {
			bytes[bit / 8] ^= 1 << bit % 8;
			assert_false(trace_checksum_is(bytes, length, checksum));
			bytes[bit / 8] ^= 1 << bit % 8;
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_bytes_give_the_same_varints_in_batches_of_any_size),
		cmocka_unit_test(any_series_gives_the_same_values_with_byte_codes),
		cmocka_unit_test(a_checksum_holds_until_any_byte_changes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
