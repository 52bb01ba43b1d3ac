/* Decodes one column of a chunk, a value at a time. All its memory is the expansion's. */
#pragma once

#include "schema/row.h"
#include "tracer/store/dictionary.h"

struct column_reader {
	const struct column *column; /* NULL if the chunk lacks it: every value is unknown */
	bool fixed;		     /* every value is `value` */
	struct value value;
	struct numbers_reader states, numbers;
	struct dictionary_reader dictionary;
	struct column_reader *members;
	struct value *items;
	size_t item_capacity;
};

/*
 * Pairs the DECLARATIONS with the sections of DATA, and opens READERS[i] for each one that is
 * KNOWN[i]. Others are skipped, and more than LIMIT of them are refused. READERS start zeroed.
 */
bool column_readers_open(struct column_reader *readers, const struct column *known, size_t count,
			 struct cursor declarations, struct cursor *data, size_t limit,
			 struct expansion *expansion);

/* A list is valid until the next call. Returns false if the column is malformed. */
bool column_reader_next(struct column_reader *reader, struct value *value,
			struct expansion *expansion);
