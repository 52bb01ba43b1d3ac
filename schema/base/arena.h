/*
 * Arena: many small allocations with one lifetime. A zeroed struct is an empty arena.
 * Pointers stay valid until arena_reset or arena_release.
 */
#pragma once

#include <stdarg.h>

#include "schema/base/memory.h"

struct arena {
	struct arena_block *newest;
	char *next; /* in the newest block */
	size_t left_bytes;
};

/* For arena_take. */
void *arena_take_from_new_block(struct arena *arena, size_t bytes) ALLOCATOR;

/* Not zeroed, and aligned for any scalar of up to 8 bytes. */
static inline ALLOCATOR void *arena_take(struct arena *arena, size_t bytes)
{
	char *start = arena->next;

	if (bytes >= arena->left_bytes)
		return arena_take_from_new_block(arena, bytes);
	bytes = (bytes + 7) & ~(size_t)7;
	arena->next += bytes;
	arena->left_bytes -= bytes;
	return start;
}

/* As arena_take, but zeroed. */
void *arena_alloc(struct arena *arena, size_t count, size_t size) ALLOCATOR;
/* A copy, followed by a NUL. */
void *arena_copy(struct arena *arena, const void *bytes, size_t length) ALLOCATOR;
char *arena_strdup(struct arena *arena, const char *text) ALLOCATOR;
char *arena_printf(struct arena *arena, const char *format, ...) ALLOCATOR PRINTF_LIKE(2, 3);
char *arena_vprintf(struct arena *arena, const char *format, va_list arguments) ALLOCATOR
	PRINTF_LIKE(2, 0);

/* Frees the contents but keeps the largest block, so that steady use needs no malloc. */
void arena_reset(struct arena *arena);
void arena_release(struct arena *arena);
