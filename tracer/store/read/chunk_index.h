/*
 * Opens chunks for a reader, and keeps the books on them: which parts there are, which of their
 * chunks have been read, what they lost, and their facts.
 *
 * A chunk is known by its recording, part and sequence, not by its file. One that is given twice
 * is read once, and a good copy makes up for a damaged one.
 */
#pragma once

#include "tracer/store/read/chunk_scanner.h"
#include "tracer/store/read/row_chunk.h"

struct chunk_index;

struct chunk_index *chunk_index_create(struct error *err);
void chunk_index_destroy(struct chunk_index *index);

/* Every chunk that a scan finds comes here first. One without rows needs nothing more. */
void chunk_index_enter(struct chunk_index *index, const struct chunk *chunk);
/* Counts a chunk as read. Returns false if a copy of it was read before. */
bool chunk_index_claim(struct chunk_index *index, const struct chunk *chunk);

/*
 * Opens and claims a chunk of rows. NULL if it is damaged, which is noted, or if it has been read.
 * AGAIN is for a second reading of the very chunk that was claimed. WANTED is as for
 * row_chunk_create.
 */
struct row_chunk *chunk_index_open_rows(struct chunk_index *index, const struct chunk *chunk,
					bool again, uint64_t wanted);

/* The latest time in the labels of CHUNK's part, so far. */
uint64_t chunk_index_segment_last_us(struct chunk_index *index, const struct chunk *chunk);

/* Sets the summary's parts, which are valid until the ledger next changes. */
void chunk_index_summarise(struct chunk_index *index, struct trace_summary *summary);
