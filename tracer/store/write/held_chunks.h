/*
 * Compressed chunks that wait in memory, oldest first. A zeroed struct has none.
 *
 * Each flush leaves a mark among them. They are dropped from mark to mark, so that what is left is
 * exactly the rows since one moment.
 */
#pragma once

#include "tracer/store/codec/chunk_header.h"

struct held_chunk {
	struct held_chunk *next;
	struct chunk_header header; /* of a mark: a heartbeat with the time of the flush */
	uint64_t lost;		    /* of a mark: hits lost since the recording began */
	char stored[];
};

struct held_chunks {
	struct held_chunk *oldest, *newest;
	size_t bytes;
};

void held_chunks_add(struct held_chunks *held, const struct chunk_header *header,
		     const char *stored);
void held_chunks_mark(struct held_chunks *held, uint64_t time_us, uint64_t lost);
/* NULL if there is none. */
const struct held_chunk *held_chunks_first_mark(const struct held_chunks *held);
/* Drops the first mark, and the chunks before it. */
void held_chunks_drop_to_mark(struct held_chunks *held);
/* Removes the oldest chunk, which the caller frees. NULL if there is none. */
struct held_chunk *held_chunks_take(struct held_chunks *held);
size_t held_chunks_largest_bytes(const struct held_chunks *held);
void held_chunks_release(struct held_chunks *held);
