/*
 * Gives the rows of any number of chunks in order of time, each op once, in its last known state.
 *
 * A chunk is opened when the merge reaches its first row and freed after its last, so memory
 * depends on how many chunks overlap in time, not on how many there are.
 */
#pragma once

#include "tracer/store/ledger.h"

struct merge;

struct time_range {
	uint64_t first_us, last_us; /* both are within it */
};

static inline bool time_range_meets(struct time_range range, uint64_t first_us, uint64_t last_us)
{
	return first_us <= range.last_us && last_us >= range.first_us;
}

/* Chunks that cannot matter for RANGE are never read. Rows outside it may still come. */
struct merge *merge_create(struct ledger *ledger, struct time_range range);
void merge_destroy(struct merge *merge);

/* Only before the first row. A chunk from a stream is copied, still compressed. */
void merge_add(struct merge *merge, const struct chunk *chunk);

/* Sets *ROW, to NULL at the end, and the *CHUNK that it is from. Valid until the next call. */
bool merge_next(struct merge *merge, const struct row **row, const struct chunk **chunk,
		struct error *err);
/* The percentage of the chunks that have been opened. */
int merge_progress(const struct merge *merge);
