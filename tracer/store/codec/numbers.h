/*
 * A series of 64-bit numbers, in whichever encoding makes it smallest. Every column is made of
 * such series. One does not hold its own length: its reader knows how many to take.
 */
#pragma once

#include "tracer/store/codec/payload.h"
#include "tracer/store/codec/varints.h"
#include "tracer/store/codec/wire.h"

/* These numbers are stored in trace files. */
enum numbers_encoding {
	NUMBERS_CONSTANT = 0,
	NUMBERS_OFFSETS = 1, /* each from the smallest */
	NUMBERS_DELTAS = 2,  /* each from the one before */
	NUMBERS_PALETTE = 3, /* each a byte that picks one of a few */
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

/* False unless BYTE, wherever a number starts with it, is all of that number and means the same. */
bool numbers_meaning_of(const struct numbers_reader *reader, uint8_t byte, uint64_t *number);

#define NUMBERS_SLACK VARINTS_SLACK

/* Takes up to COUNT numbers, and returns how many there were. NUMBERS has NUMBERS_SLACK to spare.
 */
size_t numbers_take(struct numbers_reader *reader, uint64_t *numbers, size_t count);
