/*
 * Opens chunks for a reader, and tracks the segments: which of their chunks have been read, how
 * many hits they lost, and their metadata.
 *
 * A chunk is identified by its recording, segment and sequence number, not by its file. So a chunk
 * that is given twice is read once, and a good copy makes up for a damaged one.
 */
#pragma once

#include "tracer/store/read/chunk_scanner.h"
#include "tracer/store/read/row_chunk.h"

struct chunk_index;

struct chunk_index *chunk_index_create(struct error *err);
void chunk_index_destroy(struct chunk_index *index);

/* Call this first for every chunk that a scan finds. A chunk without rows needs no other call. */
void chunk_index_enter(struct chunk_index *index, const struct chunk *chunk);
/* Marks a chunk as read. Returns false if a copy of it was read before. */
bool chunk_index_mark_read(struct chunk_index *index, const struct chunk *chunk);

/*
 * Opens a chunk of rows, and marks it as read. Returns NULL if it is damaged, which is recorded, or
 * if a copy was read before. Set AGAIN to reopen the same copy. WANTED is as for row_chunk_create.
 */
struct row_chunk *chunk_index_open_rows(struct chunk_index *index, const struct chunk *chunk,
					bool again, const bool *wanted);

/* The latest time in the chunk headers of CHUNK's segment, so far. */
uint64_t chunk_index_segment_last_us(struct chunk_index *index, const struct chunk *chunk);

/* Sets the summary's segments, which are valid until the index next changes. */
void chunk_index_summarise(struct chunk_index *index, struct trace_summary *summary);
