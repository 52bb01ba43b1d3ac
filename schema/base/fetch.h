/* Asking the CPU for memory before it is needed. That cannot fault, so any address will do. */
#pragma once

#include "schema/base/macros.h"

#define CACHE_LINE_BYTES 64

/* The constant number of LINES that begin OFFSET bytes after START. */
static ALWAYS_INLINE void fetch_lines(const void *start, size_t offset, size_t lines)
{
#pragma GCC unroll 8
	for (size_t i = 0; i < lines; i++)
		__builtin_prefetch(
			(const void *)((uintptr_t)start + offset + i * CACHE_LINE_BYTES));
}
