/*
 * The quick way through the values of a column whose series has a byte for each.
 * Most that vary are such: kinds, names of stages, lengths of lists. The bytes are checked and
 * given their meanings once for the chunk.
 */
#pragma once

#include "schema/row/row.h"
#include "tracer/store/codec/dictionary.h"

/* A zeroed struct covers nothing. */
struct byte_codes {
	const struct value *meanings; /* by byte */
	const uint8_t *from;	      /* where in the series they start to hold */
};

/* Covers nothing if SERIES has a longer or an invalid number. DICTIONARY is for TYPE_TEXT. */
struct byte_codes byte_codes_of(const struct numbers_reader *series, enum column_type type,
				const struct dictionary_reader *dictionary,
				struct expansion *expansion);

static inline bool byte_codes_cover(const struct byte_codes *codes,
				    const struct numbers_reader *series)
{
	return codes->meanings && series->cursor.next >= codes->from;
}

/* Sets every STRIDE-th of VALUES from up to COUNT bytes. Returns how many there were. */
size_t byte_codes_take(const struct byte_codes *codes, struct numbers_reader *series,
		       struct value *values, size_t count, size_t stride);
