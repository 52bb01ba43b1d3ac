/* Compressed chunks that wait in memory, oldest first. A zeroed struct has none. */
#pragma once

#include "tracer/store/label.h"

struct held_chunk {
	struct held_chunk *next;
	struct label label;
	uint64_t made_us;
	uint64_t lost; /* by then, since the recording began */
	char stored[];
};

struct held_chunks {
	struct held_chunk *oldest, *newest;
	size_t bytes;
};

void held_chunks_add(struct held_chunks *held, const struct label *label, const char *stored,
		     uint64_t made_us, uint64_t lost);
/* To be freed; NULL if there is none. */
struct held_chunk *held_chunks_take(struct held_chunks *held);
void held_chunks_release(struct held_chunks *held);
