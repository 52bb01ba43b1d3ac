/* The memory that a chunk is decoded into, and how much more the format lets it ask for. */
#pragma once

#include "schema/base/arena.h"

struct expansion {
	struct arena arena;
	size_t used_bytes;
	uint64_t text_bytes_left, entries_left, records_left;
};

static inline void *expansion_alloc(struct expansion *expansion, size_t count, size_t size)
{
	expansion->used_bytes += count * size;
	return arena_alloc(&expansion->arena, count, size);
}

/* Not zeroed. */
static inline void *expansion_take(struct expansion *expansion, size_t bytes)
{
	expansion->used_bytes += bytes;
	return arena_take(&expansion->arena, bytes);
}
