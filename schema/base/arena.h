/*
 * Arena: many small allocations with one lifetime. A zeroed struct is an empty arena.
 * Pointers stay valid until arena_reset or arena_release.
 */
#pragma once

#include "schema/base/memory.h"

struct arena {
	struct arena_block *newest;
	size_t used_bytes; /* of the newest block */
};

/* Zeroed, and aligned for any scalar of up to 8 bytes. */
void *arena_alloc(struct arena *arena, size_t count, size_t size) ALLOCATOR;
/* Not zeroed. */
void *arena_take(struct arena *arena, size_t bytes) ALLOCATOR;
/* A copy, followed by a NUL. */
void *arena_copy(struct arena *arena, const void *bytes, size_t length) ALLOCATOR;
char *arena_strdup(struct arena *arena, const char *text) ALLOCATOR;
char *arena_printf(struct arena *arena, const char *format, ...) ALLOCATOR PRINTF_LIKE(2, 3);

/* Forgets the contents but keeps the largest block, so that steady use allocates nothing. */
void arena_reset(struct arena *arena);
void arena_release(struct arena *arena);
