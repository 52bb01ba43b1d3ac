/*
 * A series of 64-bit numbers, in whichever encoding makes it smallest. Every column is made of such
 * series. A series does not store its length: the caller knows how many numbers to read.
 */
#pragma once

#include "tracer/store/codec/payload.h"
#include "tracer/store/codec/wire.h"

/* These numbers are stored in trace files. */
enum numbers_encoding {
	NUMBERS_CONSTANT = 0,
	NUMBERS_OFFSETS = 1, /* differences from the smallest number */
	NUMBERS_DELTAS = 2,  /* differences from the previous number */
	NUMBERS_PALETTE = 3, /* one-byte indexes into a table of the distinct numbers */
};

void numbers_append(struct payload *payload, const uint64_t *numbers, size_t count);

struct numbers_reader {
	struct cursor cursor;
	enum numbers_encoding encoding;
	unsigned shift;
	uint64_t base;
	const uint8_t *palette;
	uint64_t palette_size;
};

/* Takes the next section of FROM. Returns false if that is no series. */
bool numbers_open(struct numbers_reader *reader, struct cursor *from);

/* Returns false if the series has ended or is malformed. Inlining halves the time to decode. */
static ALWAYS_INLINE bool numbers_next(struct numbers_reader *reader, uint64_t *number)
{
	struct cursor *cursor = &reader->cursor;
	uint64_t index;

	if (reader->encoding == NUMBERS_CONSTANT) {
		*number = reader->base;
		return true;
	}
	if (reader->encoding == NUMBERS_OFFSETS) {
		*number = reader->base + (cursor_varint(cursor) << reader->shift);
	} else if (reader->encoding == NUMBERS_DELTAS) {
		reader->base += unzigzag(cursor_varint(cursor)) << reader->shift;
		*number = reader->base;
	} else {
		index = cursor_uint(cursor, 1);
		if (index >= reader->palette_size)
			return false;
		memcpy(number, reader->palette + index * sizeof(*number), sizeof(*number));
	}
	return !cursor->failed;
}
