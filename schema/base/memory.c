#include "schema/base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

void *memory_grow(void *items, size_t count, size_t size)
{
	if ((count & (count - 1)) == 0)
		items = memory_resize(items, count ? 2 * count : 1, size);
	memset((char *)items + count * size, 0, size);
	return items;
}
