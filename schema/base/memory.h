/*
 * Allocation that does not return failure: without memory the program says so and exits.
 * Check a size that comes from input against a stated limit before it gets here.
 */
#pragma once

#include "schema/base/macros.h"

#define ALLOCATOR __attribute__((returns_nonnull, warn_unused_result))

/* Zeroed. */
void *memory_alloc(size_t count, size_t size) ALLOCATOR;
void *memory_resize(void *old, size_t count, size_t size) ALLOCATOR;
char *memory_strdup(const char *text) ALLOCATOR;
char *memory_printf(const char *format, ...) ALLOCATOR PRINTF_LIKE(1, 2);
void *memory_grow(void *items, size_t count, size_t size) ALLOCATOR;

/* For an allocation that failed elsewhere. Ends this thread's memory_try, or else the program. */
_Noreturn void memory_exhausted(void);
/*
 * For the library, which must not exit. Calls WORK, and returns false if memory ran out. WORK is
 * then abandoned without the cleanup of its scopes. Calls must not be nested.
 */
bool memory_try(void (*work)(void *context), void *context);

#define NEW(type) ((type *)memory_alloc(1, sizeof(type)))

/*
 * Adds a zeroed element to a heap array of COUNT elements and yields its address. The capacity is
 * implied by the count, so the array must start as NULL and grow only through this macro; it may
 * shrink by lowering COUNT. Growth moves the elements.
 */
#define APPEND(items, count) \
	((items) = memory_grow((items), (count), sizeof(*(items))), &(items)[(count)++])
