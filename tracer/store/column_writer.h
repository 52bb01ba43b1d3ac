/* Holds the values of one column until the chunk is written, and then encodes them. */
#pragma once

#include "schema/row.h"
#include "tracer/store/dictionary.h"

struct column_writer {
	const struct column *column;
	struct cell *cells;
	size_t count, capacity;
	bool any_stated; /* some value is not unknown */
	struct dictionary_writer dictionary;
	struct column_writer *members;
};

/* Keeps a chunk within the format's limits. */
struct column_budget {
	size_t used_bytes;	/* at least what the values will take before compression */
	size_t text_bytes_left; /* text beyond it is cut */
};

void column_writer_init(struct column_writer *writer, const struct column *column);
void column_writer_release(struct column_writer *writer);

/* Copies VALUE. Text or a list that is beyond the format's limits is kept as cut. */
void column_writer_add(struct column_writer *writer, const struct value *value,
		       struct column_budget *budget);
/* Appends one section, with the values whose positions ORDER lists. Once for each reset. */
void column_writer_append(const struct column_writer *writer, const uint32_t *order, size_t count,
			  struct payload *payload, struct arena *scratch);
void column_writer_reset(struct column_writer *writer);
