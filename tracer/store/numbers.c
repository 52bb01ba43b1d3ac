#include "tracer/store/numbers.h"

#define PALETTE_MAX 256
#define PALETTE_SLOT_BITS 10
#define PALETTE_ENTRY_BITS 24 /* about what an entry comes to once compressed */

struct series {
	const uint64_t *numbers;
	size_t count;
	uint64_t smallest; /* as signed numbers, so that -1 is near 0 */
	unsigned shift;	   /* the low bits in which all agree; 64 if they are all the same */
};

struct palette {
	uint64_t entries[PALETTE_MAX];
	size_t size;
	uint16_t slots[1 << PALETTE_SLOT_BITS]; /* an entry's index plus one */
};

static unsigned width_bits(uint64_t number)
{
	return 64 - (unsigned)__builtin_clzll(number | 1);
}

static struct series survey(const uint64_t *numbers, size_t count)
{
	struct series series = { numbers, count, count ? numbers[0] : 0, 64 };
	uint64_t differing = 0;

	for (size_t i = 1; i < count; i++) {
		differing |= numbers[i] ^ numbers[0];
		if ((int64_t)numbers[i] < (int64_t)series.smallest)
			series.smallest = numbers[i];
	}
	if (differing)
		series.shift = (unsigned)__builtin_ctzll(differing);
	return series;
}

static uint64_t offset_at(const struct series *series, size_t i)
{
	return (series->numbers[i] - series->smallest) >> series->shift;
}

static uint64_t delta_at(const struct series *series, size_t i)
{
	int64_t delta = (int64_t)(series->numbers[i] - series->numbers[i ? i - 1 : 0]);

	return zigzag((uint64_t)(delta >> series->shift));
}

/* Adds NUMBER if it is new. Returns PALETTE_MAX if there is no room for it. */
static size_t palette_index(struct palette *palette, uint64_t number)
{
	size_t slot = number * 0x9e3779b97f4a7c15 >> (64 - PALETTE_SLOT_BITS);

	for (; palette->slots[slot]; slot = (slot + 1) % ARRAY_SIZE(palette->slots)) {
		if (palette->entries[palette->slots[slot] - 1] == number)
			return palette->slots[slot] - 1u;
	}
	if (palette->size == PALETTE_MAX)
		return PALETTE_MAX;
	palette->entries[palette->size++] = number;
	palette->slots[slot] = (uint16_t)palette->size;
	return palette->size - 1;
}

/* Appends nothing unless a palette is likely to take fewer than RIVAL_BITS. */
static bool try_palette(struct buffer *out, const struct series *series, uint64_t rival_bits)
{
	struct palette palette = { 0 };

	for (size_t i = 0; i < series->count; i++) {
		if (palette_index(&palette, series->numbers[i]) == PALETTE_MAX)
			return false;
	}
	if (series->count * width_bits(palette.size - 1) + palette.size * PALETTE_ENTRY_BITS >=
	    rival_bits)
		return false;
	varint_append(out, NUMBERS_PALETTE);
	section_append(out, palette.entries, palette.size * sizeof(palette.entries[0]));
	for (size_t i = 0; i < series->count; i++)
		buffer_append_char(out, (char)palette_index(&palette, series->numbers[i]));
	return true;
}

/* Widths in bits stand in for compressed sizes, which would be too dear to find out. */
static void append_varying(struct buffer *out, const struct series *series)
{
	uint64_t offset_bits = 0, delta_bits = 0, best_bits;
	bool deltas;
	char *next;

	for (size_t i = 0; i < series->count; i++) {
		offset_bits += width_bits(offset_at(series, i));
		delta_bits += width_bits(delta_at(series, i));
	}
	deltas = delta_bits < offset_bits;
	best_bits = min_u64(offset_bits, delta_bits);
	/* Numbers that fit a byte as they are gain nothing from a palette. */
	if (best_bits > 7 * series->count && try_palette(out, series, best_bits))
		return;
	varint_append(out, deltas ? NUMBERS_DELTAS : NUMBERS_OFFSETS);
	varint_append(out, zigzag(deltas ? series->numbers[0] : series->smallest));
	varint_append(out, series->shift);
	next = buffer_reserve(out, series->count * VARINT_MAX_BYTES);
	for (size_t i = 0; i < series->count; i++)
		next = varint_put(next, deltas ? delta_at(series, i) : offset_at(series, i));
	out->length = (size_t)(next - out->bytes);
}

void numbers_append(struct payload *payload, const uint64_t *numbers, size_t count)
{
	struct series series = survey(numbers, count);
	size_t start = payload->plain.length;

	if (series.shift < 64) {
		append_varying(&payload->plain, &series);
	} else {
		varint_append(&payload->plain, NUMBERS_CONSTANT);
		varint_append(&payload->plain, zigzag(series.smallest));
	}
	payload_end_run(payload, start);
}

bool numbers_open(struct numbers_reader *reader, struct cursor *from)
{
	struct cursor cursor = section_take(from);
	uint64_t encoding = cursor_varint(&cursor), shift = 0;

	*reader = (struct numbers_reader){ 0 };
	if (encoding == NUMBERS_PALETTE) {
		struct cursor palette = section_take(&cursor);

		reader->palette = palette.next;
		reader->palette_size = cursor_left(&palette) / sizeof(uint64_t);
	} else {
		reader->base = unzigzag(cursor_varint(&cursor));
		if (encoding != NUMBERS_CONSTANT)
			shift = cursor_varint(&cursor);
	}
	if (cursor.failed || encoding > NUMBERS_PALETTE || shift >= 64)
		return false;
	reader->cursor = cursor;
	reader->encoding = (enum numbers_encoding)encoding;
	reader->shift = (unsigned)shift;
	return true;
}

#define TOP_BITS 0x8080808080808080
#define RUN_BYTES NUMBERS_SLACK
#define GROUP 8 /* numbers, which the compiler works on side by side */

/* Takes the varints that end within WORD. Returns how many bytes they had. */
static inline size_t split_word(uint64_t word, uint64_t **next)
{
	unsigned start = 0;

	/* Seven bits of each byte, side by side */
	uint64_t bits = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;

	bits = (bits & 0x00003fff00003fff) | (bits & 0x3fff00003fff0000) >> 2;
	bits = (bits & 0x000000000fffffff) | (bits & 0x0fffffff00000000) >> 4;
	for (uint64_t ends = ~word & TOP_BITS; ends; ends &= ends - 1) {
		unsigned end = ((unsigned)__builtin_ctzll(ends) + 1) / 8 * 7;

		*(*next)++ = (bits & ((1ull << end) - 1)) >> start;
		start = end;
	}
	return start / 7;
}

typedef uint8_t byte_vector __attribute__((vector_size(RUN_BYTES)));
typedef int8_t signed_byte_vector __attribute__((vector_size(RUN_BYTES)));
typedef uint16_t pair_vector __attribute__((vector_size(2 * RUN_BYTES)));

static inline bool has_top_bit(byte_vector bytes)
{
	uint64_t words[2];

	memcpy(words, &bytes, sizeof(words));
	return (words[0] | words[1]) & TOP_BITS;
}

/*
 * Takes the varints that start in the RUN_BYTES at BYTES, if none has over two bytes. Returns how
 * many bytes they had. Lengths are too random for branches, so every byte is decoded as a first
 * one, and the next number overwrites what a second one gave.
 */
static inline size_t split_run(const uint8_t *bytes, uint64_t **next)
{
	byte_vector firsts, seconds, goes_on;
	uint16_t numbers[RUN_BYTES];
	uint8_t ends[RUN_BYTES];
	size_t count = 0;
	pair_vector pairs;

	memcpy(&firsts, bytes, sizeof(firsts));
	memcpy(&seconds, bytes + 1, sizeof(seconds));
	if (!has_top_bit(firsts)) {
#pragma GCC unroll 16
		for (size_t i = 0; i < RUN_BYTES; i++)
			*(*next)++ = firsts[i];
		return RUN_BYTES;
	}
	if (has_top_bit(firsts & seconds))
		return 0;
	goes_on = (byte_vector)((signed_byte_vector)firsts < 0);
	pairs = __builtin_convertvector(firsts & 0x7f, pair_vector) |
		__builtin_convertvector(seconds & goes_on, pair_vector) << 7;
	goes_on += 1;
	memcpy(numbers, &pairs, sizeof(numbers));
	memcpy(ends, &goes_on, sizeof(ends));
#pragma GCC unroll 16
	for (size_t i = 0; i < RUN_BYTES; i++) {
		(*next)[count] = numbers[i];
		count += i ? ends[i - 1] : 1;
	}
	*next += count;
	return RUN_BYTES + !ends[RUN_BYTES - 1];
}

static size_t take_varints(struct cursor *from, uint64_t *numbers, size_t count)
{
	uint64_t word, *next = numbers, *end = numbers + count;
	struct cursor cursor = *from;

	while (next < end) {
		size_t bytes = 0;

		if (cursor_left(&cursor) > RUN_BYTES) {
			memcpy(&word, cursor.next, sizeof(word));
			bytes = split_run(cursor.next, &next) ?: split_word(word, &next);
		}
		cursor.next += bytes;
		if (bytes)
			continue;
		*next = cursor_varint(&cursor);
		if (cursor.failed)
			break;
		next++;
	}
	/* Gives back those beyond COUNT. The last byte of a wanted one lies before them. */
	for (; next > end; next -= cursor.next[-1] < 0x80)
		cursor.next--;
	*from = cursor;
	return (size_t)(next - numbers);
}

static size_t take_from_palette(struct numbers_reader *reader, uint64_t *numbers, size_t count)
{
	const uint8_t *indexes = reader->cursor.next, *palette = reader->palette;
	uint64_t size = reader->palette_size;
	size_t taken = 0;

	count = min_u64(count, cursor_left(&reader->cursor));
	for (; taken < count && indexes[taken] < size; taken++)
		memcpy(&numbers[taken], palette + indexes[taken] * sizeof(*numbers),
		       sizeof(*numbers));
	reader->cursor.next += taken;
	return taken;
}

static uint64_t add_deltas(uint64_t *numbers, size_t count, uint64_t sum, unsigned shift)
{
	for (uint64_t *group = numbers; group < numbers + count; group += GROUP) {
#pragma GCC unroll 8
		for (size_t i = 0; i < GROUP; i++)
			group[i] = unzigzag(group[i]) << shift;
	}
#pragma GCC unroll 8
	for (size_t i = 0; i < count; i++)
		numbers[i] = sum += numbers[i];
	return sum;
}

static void add_base(uint64_t *numbers, size_t count, uint64_t base, unsigned shift)
{
	for (uint64_t *group = numbers; group < numbers + count; group += GROUP) {
#pragma GCC unroll 8
		for (size_t i = 0; i < GROUP; i++)
			group[i] = base + (group[i] << shift);
	}
}

size_t numbers_take(struct numbers_reader *reader, uint64_t *numbers, size_t count)
{
	uint64_t base = reader->base;

	if (reader->encoding == NUMBERS_PALETTE)
		return take_from_palette(reader, numbers, count);
	if (reader->encoding == NUMBERS_CONSTANT) {
#pragma GCC unroll 8
		for (size_t i = 0; i < count; i++)
			numbers[i] = base;
		return count;
	}
	count = take_varints(&reader->cursor, numbers, count);
	memset(numbers + count, 0, GROUP * sizeof(*numbers));
	if (reader->encoding == NUMBERS_DELTAS)
		reader->base = add_deltas(numbers, count, base, reader->shift);
	else if (base || reader->shift)
		add_base(numbers, count, base, reader->shift);
	return count;
}
