/* Decodes one column of a chunk, a block of values at a time. All its memory is the expansion's. */
#pragma once

#include "schema/row.h"
#include "tracer/store/dictionary.h"

#define BLOCK_VALUES 64

/* Decoded and checked. The number of a text is its index in the dictionary. */
struct value_block {
	uint64_t numbers[BLOCK_VALUES];
	uint8_t states[BLOCK_VALUES]; /* only if they are not all known */
};

enum column_shape {
	SHAPE_NUMBERS, /* all known */
	SHAPE_TEXTS,   /* all known */
	SHAPE_OTHER,
};

struct column_reader {
	uint32_t next, end; /* in the block */
	enum column_shape shape;
	bool fixed;  /* every value is `value` */
	bool broken; /* after the values of the block */
	struct value_block *block;
	struct dictionary_reader dictionary;
	const struct column *column; /* NULL if the chunk lacks it: every value is unknown */
	struct column_reader *members;
	struct value *items;
	size_t record_capacity;
	uint64_t varying_members; /* a bit for each */
	struct value value;
	struct numbers_reader states, numbers;
};

/*
 * Pairs the DECLARATIONS with the sections of DATA, and opens READERS[i] for each one that is
 * KNOWN[i]. Others are skipped, and more than LIMIT of them are refused. READERS start zeroed.
 */
bool column_readers_open(struct column_reader *readers, const struct column *known, size_t count,
			 struct cursor declarations, struct cursor *data, size_t limit,
			 struct expansion *expansion);

/* For column_reader_next. */
bool column_reader_refill(struct column_reader *reader);
bool column_reader_next_other(struct column_reader *reader, struct value *value,
			      struct expansion *expansion);

/* Not for a fixed column. A list is valid until the next call. Returns false if the column is
 * malformed. */
static inline bool column_reader_next(struct column_reader *reader, struct value *value,
				      struct expansion *expansion)
{
	if (reader->next == reader->end && !column_reader_refill(reader))
		return false;
	if (reader->shape == SHAPE_NUMBERS)
		*value = value_uint(reader->block->numbers[reader->next++]);
	else if (reader->shape == SHAPE_TEXTS)
		*value = reader->dictionary.entries[reader->block->numbers[reader->next++]];
	else
		return column_reader_next_other(reader, value, expansion);
	return true;
}
