/* The memory that a chunk is decoded into, and the remaining budget under the format's limits. */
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
