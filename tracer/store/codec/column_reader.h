/* Decodes one column of a chunk, a value at a time. It allocates only from the chunk's memory. */
#pragma once

#include "schema/row/row.h"
#include "tracer/store/codec/dictionary.h"

/* In place of an array that says which columns are wanted. */
#define ALL_COLUMNS NULL

/* A zeroed reader stands for a column that the chunk lacks: every value is unknown. */
struct column_reader {
	const struct column *column;
	struct numbers_reader states;
	struct numbers_reader numbers; /* the values, dictionary references or list lengths */
	struct dictionary_reader dictionary;
	/* Of a list */
	struct column_reader *members;
	struct value *items; /* the records of the latest value */
	size_t record_capacity;
};

/*
 * Pairs the DECLARATIONS with the sections of DATA. Opens READERS[i], which must be zeroed, if the
 * chunk declares KNOWN[i] and WANTED[i] is set. Other columns are skipped. Returns false
 * if the chunk is malformed, or declares more than LIMIT columns.
 */
bool column_readers_open(struct column_reader *readers, const struct column *known, size_t count,
			 const bool *wanted, struct cursor declarations, struct cursor *data,
			 size_t limit, struct chunk_memory *memory);

/*
 * Decodes the next value. Returns false if the column is malformed. A text is valid as long as
 * MEMORY, and the records of a list until the next call.
 */
bool column_reader_next(struct column_reader *reader, struct value *value,
			struct chunk_memory *memory);
