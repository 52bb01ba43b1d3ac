#include "schema/base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_BLOCK_BYTES 1024

struct arena_block {
	struct arena_block *older;
	size_t capacity_bytes;
	char bytes[];
};

void *arena_take_from_new_block(struct arena *arena, size_t bytes)
{
	size_t capacity = arena->newest ? 2 * arena->newest->capacity_bytes : FIRST_BLOCK_BYTES;
	struct arena_block *block;

	/* The clamp prevents overflow. Such a size still fails, as out of memory. */
	bytes = (min_u64(bytes, SIZE_MAX / 2) + 7) & ~(size_t)7;
	capacity = max_u64(capacity, bytes + 8);
	block = memory_resize(NULL, 1, sizeof(*block) + capacity);
	block->older = arena->newest;
	block->capacity_bytes = capacity;
	*arena = (struct arena){ block, block->bytes + bytes, capacity - bytes };
	return block->bytes;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
	size_t bytes;

	if (__builtin_mul_overflow(count, size, &bytes))
		bytes = SIZE_MAX / 2;
	return memset(arena_take(arena, bytes), 0, bytes);
}

void *arena_copy(struct arena *arena, const void *bytes, size_t length)
{
	char *copy = arena_take(arena, length + 1);

	if (length)
		memcpy(copy, bytes, length);
	copy[length] = '\0';
	return copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
	return arena_copy(arena, text, strlen(text));
}

char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
{
	va_list copy;
	size_t size;
	char *text;

	va_copy(copy, arguments);
	size = (size_t)vsnprintf(NULL, 0, format, copy) + 1;
	va_end(copy);
	text = arena_take(arena, size);
	vsnprintf(text, size, format, arguments);
	return text;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = arena_vprintf(arena, format, arguments);
	va_end(arguments);
	return text;
}

static void free_blocks(struct arena_block *block)
{
	while (block) {
		struct arena_block *older = block->older;

		free(block);
		block = older;
	}
}

void arena_reset(struct arena *arena)
{
	struct arena_block *block = arena->newest;

	if (!block)
		return;
	free_blocks(block->older);
	block->older = NULL;
	*arena = (struct arena){ block, block->bytes, block->capacity_bytes };
}

void arena_release(struct arena *arena)
{
	free_blocks(arena->newest);
	*arena = (struct arena){ 0 };
}
