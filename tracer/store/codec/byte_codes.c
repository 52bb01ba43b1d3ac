#include "tracer/store/codec/byte_codes.h"

#define LANES 32

/* In lanes, which compilers turn into vector instructions. */
static uint8_t highest_byte(const uint8_t *bytes, size_t length)
{
	uint8_t lanes[LANES] = { 0 }, highest = 0;
	size_t done = 0;

	for (; length - done >= LANES; done += LANES) {
#pragma GCC unroll 2
		for (size_t i = 0; i < LANES; i++)
			lanes[i] = bytes[done + i] > lanes[i] ? bytes[done + i] : lanes[i];
	}
	for (size_t i = 0; i < LANES; i++)
		highest = max_u64(highest, lanes[i]);
	for (; done < length; done++)
		highest = max_u64(highest, bytes[done]);
	return highest;
}

static bool meaning_of(uint64_t number, enum column_type type,
		       const struct dictionary_reader *dictionary, struct value *meaning)
{
	if (type == TYPE_TEXT && number - 1 >= dictionary->count)
		return false;
	*meaning = type == TYPE_TEXT ? dictionary->entries[number - 1] : value_uint(number);
	return type != TYPE_BOOL || number <= 1;
}

struct byte_codes byte_codes_of(const struct numbers_reader *series, enum column_type type,
				const struct dictionary_reader *dictionary,
				struct expansion *expansion)
{
	const uint8_t *bytes = series->cursor.next, *last_new = NULL;
	size_t length = cursor_left(&series->cursor), count;
	bool has_new = false;
	struct value *meanings;
	uint64_t number;

	if (!length || !numbers_meaning_of(series, bytes[0], &number))
		return (struct byte_codes){ 0 };
	count = highest_byte(bytes, length) + 1u;
	if (!numbers_meaning_of(series, count - 1, &number))
		return (struct byte_codes){ 0 };
	meanings = expansion_alloc(expansion, count, sizeof(*meanings));
	for (size_t byte = 0; byte < count && numbers_meaning_of(series, byte, &number); byte++) {
		/* A 0 brings in the dictionary's next entry, so it has no one meaning. */
		if (type == TYPE_TEXT && !number && !has_new) {
			has_new = true;
			last_new = memrchr(bytes, (int)byte, length);
		} else if (!meaning_of(number, type, dictionary, &meanings[byte])) {
			return (struct byte_codes){ 0 };
		}
	}
	return (struct byte_codes){ meanings, last_new ? last_new + 1 : bytes };
}

size_t byte_codes_take(const struct byte_codes *codes, struct numbers_reader *series,
		       struct value *values, size_t count, size_t stride)
{
	const struct value *meanings = codes->meanings;
	const uint8_t *bytes = series->cursor.next;

	count = min_u64(count, cursor_left(&series->cursor));
#pragma GCC unroll 8
	for (size_t i = 0; i < count; i++)
		values[i * stride] = meanings[bytes[i]];
	series->cursor.next += count;
	return count;
}
