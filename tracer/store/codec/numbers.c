#include "tracer/store/codec/numbers.h"

#define PALETTE_MAX 256
#define PALETTE_SLOT_BITS 10
#define PALETTE_ENTRY_BITS 24 /* about what an entry takes after compression */

struct number_series {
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

static struct number_series describe_series(const uint64_t *numbers, size_t count)
{
	struct number_series series = { numbers, count, count ? numbers[0] : 0, 64 };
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

static uint64_t offset_at(const struct number_series *series, size_t i)
{
	return (series->numbers[i] - series->smallest) >> series->shift;
}

static uint64_t delta_at(const struct number_series *series, size_t i)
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

/* Appends nothing unless a palette is likely to take fewer than OTHER_BITS. */
static bool try_palette(struct buffer *out, const struct number_series *series, uint64_t other_bits)
{
	struct palette palette = { 0 };

	for (size_t i = 0; i < series->count; i++) {
		if (palette_index(&palette, series->numbers[i]) == PALETTE_MAX)
			return false;
	}
	if (series->count * width_bits(palette.size - 1) + palette.size * PALETTE_ENTRY_BITS >=
	    other_bits)
		return false;
	varint_append(out, NUMBERS_PALETTE);
	section_append(out, palette.entries, palette.size * sizeof(palette.entries[0]));
	for (size_t i = 0; i < series->count; i++)
		buffer_append_char(out, (char)palette_index(&palette, series->numbers[i]));
	return true;
}

/* Widths in bits stand in for compressed sizes, which would be too costly to compute. */
static void append_varying(struct buffer *out, const struct number_series *series)
{
	uint64_t offset_bits = 0, delta_bits = 0, best_bits;
	bool deltas;
	char *next;

	for (size_t i = 0; i < series->count; i++) {
		offset_bits += width_bits(offset_at(series, i));
		delta_bits += width_bits(delta_at(series, i));
	}
	/* Numbers this small compress as well either way, and offsets are quicker to read. */
	deltas = delta_bits < offset_bits && offset_bits > 4 * series->count;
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
	struct number_series series = describe_series(numbers, count);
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
