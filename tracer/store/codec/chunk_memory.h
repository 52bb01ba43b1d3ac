/* The memory that a chunk is decoded into, and what is left of the format's limits on a chunk. */
#pragma once

#include "schema/base/arena.h"

struct chunk_memory {
	struct arena arena;
	size_t used_bytes;
	uint64_t text_bytes_left, entries_left, records_left;
};

/* Zeroed. */
static inline void *chunk_memory_alloc(struct chunk_memory *memory, size_t count, size_t size)
{
	memory->used_bytes += count * size;
	return arena_alloc(&memory->arena, count, size);
}
