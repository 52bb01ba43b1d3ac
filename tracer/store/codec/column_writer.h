/* Holds the values of one column until the chunk is written, and then encodes them. */
#pragma once

#include "schema/row/row.h"
#include "tracer/store/codec/dictionary.h"

struct cell {
	union {
		uint64_t number; /* or a list's length */
		struct dictionary_entry *entry;
	};
	uint32_t first_record; /* of a list: its position in each member */
	enum value_state state;
};

/* Most columns hold one value for a whole chunk, so `cells` is filled only once two differ. */
struct column_writer {
	struct cell first;
	uint32_t count, capacity;
	enum column_type type;
	bool varies;
	struct cell *cells;
	struct column_writer *members;
	const struct column *column;
	struct dictionary_writer *dictionary; /* for text */
};

/* Keeps a chunk within the format's limits. */
struct column_budget {
	size_t used_bytes;	/* at least what the values will take before compression */
	size_t text_bytes_left; /* text beyond it is cut */
};

void column_writer_init(struct column_writer *writer, const struct column *column);
void column_writer_release(struct column_writer *writer);

/*
 * Copies VALUES[PLACES[i]] into WRITERS[i], for each i below COUNT. Text or a list that is beyond
 * the format's limits is kept as cut.
 */
void column_writers_add(struct column_writer *writers, const struct value *values,
			const uint8_t *places, size_t count, struct column_budget *budget);
/* Whether some value is not unknown. */
bool column_writer_has_stated(const struct column_writer *writer);
/* Appends one section, with the values whose positions ORDER lists. Once for each reset. */
void column_writer_append(const struct column_writer *writer, const uint32_t *order, size_t count,
			  struct payload *payload, struct arena *scratch);
void column_writer_reset(struct column_writer *writer);
