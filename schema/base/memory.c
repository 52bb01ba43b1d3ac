#include "schema/base/memory.h"

#include <err.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local jmp_buf *current_try;

bool memory_try(void (*work)(void *context), void *context)
{
	jmp_buf way_out;

	if (setjmp(way_out)) {
		current_try = NULL;
		return false;
	}
	current_try = &way_out;
	work(context);
	current_try = NULL;
	return true;
}

void memory_exhausted(void)
{
#ifndef BUILDING_LIBRARY /* the library allocates only within memory_try */
	if (!current_try)
		errx(EXIT_FAILURE, "out of memory");
#endif
	longjmp(*current_try, 1);
}

static void *checked(void *pointer)
{
	if (!pointer)
		memory_exhausted();
	return pointer;
}

void *memory_alloc(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size ? size : 1));
}

void *memory_resize(void *old, size_t count, size_t size)
{
	return checked(reallocarray(old, count ? count : 1, size ? size : 1));
}

char *memory_strdup(const char *text)
{
	return checked(strdup(text));
}

char *memory_printf(const char *format, ...)
{
	va_list arguments;
	char *text;
	int length;

	va_start(arguments, format);
	length = vasprintf(&text, format, arguments);
	va_end(arguments);
	return checked(length < 0 ? NULL : text);
}

#define SMALL_ITEM_BYTES 32
#define FEWEST_SMALL_ITEMS 16 /* a power of two */

void *memory_grow(void *items, size_t count, size_t size)
{
	size_t fewest = size <= SMALL_ITEM_BYTES ? FEWEST_SMALL_ITEMS : 1;

	if (!count || (count >= fewest && (count & (count - 1)) == 0))
		items = memory_resize(items, count ? 2 * count : fewest, size);
	memset((char *)items + count * size, 0, size);
	return items;
}
