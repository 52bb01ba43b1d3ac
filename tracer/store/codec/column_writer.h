/* Holds the values of one column until the chunk is written, and then encodes them. */
#pragma once

#include "schema/row/row.h"
#include "tracer/store/codec/dictionary.h"

struct column_cell {
	union {
		uint64_t number; /* or a list's length */
		struct dictionary_entry *entry;
	};
	uint32_t first_record; /* of a list: the position of its first record in each member */
	enum value_state state;
};

struct column_writer {
	const struct column *column;
	struct column_cell *cells;
	uint32_t count, capacity;
	bool has_values; /* some value is not unknown */
	struct column_writer *members;
	struct dictionary_writer dictionary; /* for text */
};

/* Keeps a chunk within the format's limits. */
struct column_budget {
	size_t used_bytes;	/* an upper bound on the size of the values before compression */
	size_t text_bytes_left; /* text beyond it is cut */
};

void column_writer_init(struct column_writer *writer, const struct column *column);
void column_writer_release(struct column_writer *writer);

/* Copies VALUE. A text or a list that exceeds the format's limits is stored as cut. */
void column_writer_add(struct column_writer *writer, const struct value *value,
		       struct column_budget *budget);
/* Appends one section, with the values whose positions ORDER lists. Call it once between resets. */
void column_writer_append(const struct column_writer *writer, const uint32_t *order, size_t count,
			  struct payload *payload, struct arena *scratch);
void column_writer_reset(struct column_writer *writer);
