/*
 * Gives the rows of any number of chunks in order of time, each op once, in its last known state.
 *
 * A chunk is opened when the merge reaches its first row and freed after its last, so memory
 * depends on how many chunks overlap in time, not on how many there are.
 */
#pragma once

#include "tracer/store/codec/time_range.h"
#include "tracer/store/read/chunk_index.h"

struct merge;

/* Chunks that cannot matter for RANGE are never read. Rows outside it may still come. */
struct merge *merge_create(struct chunk_index *index, struct time_range range);
void merge_destroy(struct merge *merge);

/* Call the next three functions only before the first row. */

/* Decodes `serial` too, which is needed only if a stream may replace a row later. */
void merge_decode_serials(struct merge *merge);
/* A chunk from a stream is kept, still compressed. */
bool merge_add(struct merge *merge, const struct chunk *chunk, struct error *err);
/* Call this for each of a file's chunks that has no rows, in file order with merge_add. */
void merge_note_time(struct merge *merge, const struct chunk *chunk);

/* Sets *ROW, to NULL at the end, and the *CHUNK that it is from. Valid until the next call. */
bool merge_next(struct merge *merge, const struct row **row, const struct chunk **chunk,
		struct error *err);
/* The open chunk that the latest row is from. */
struct row_chunk *merge_current_rows(const struct merge *merge);
/* The percentage of the chunks that have been opened. */
int merge_progress(const struct merge *merge);
