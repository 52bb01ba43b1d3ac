/*
 * The one way to read untrusted bytes.
 *
 * A read past the end yields zero or NULL and sets `failed`, which stays set. So a parser can take
 * several values and check once. Integers are little-endian.
 */
#pragma once

#include <string.h>

#include "schema/base/macros.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "only little-endian hosts are supported");

struct cursor {
	const uint8_t *next;
	const uint8_t *end;
	bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t length)
{
	const uint8_t *start = bytes ? bytes : "";

	return (struct cursor){ .next = start, .end = start + length };
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return (size_t)(cursor->end - cursor->next);
}

static inline void cursor_fail(struct cursor *cursor)
{
	cursor->failed = true;
	cursor->next = cursor->end;
}

static inline const void *cursor_bytes(struct cursor *cursor, uint64_t length)
{
	const uint8_t *start = cursor->next;

	if (cursor->failed || length > cursor_left(cursor)) {
		cursor_fail(cursor);
		return NULL;
	}
	cursor->next += length;
	return start;
}

/* An unsigned integer of SIZE bytes, at most 8. */
static inline uint64_t cursor_uint(struct cursor *cursor, size_t size)
{
	const void *bytes = cursor_bytes(cursor, size);
	uint64_t value = 0;

	if (bytes)
		memcpy(&value, bytes, size);
	return value;
}

/* Unsigned LEB128. */
static inline uint64_t cursor_varint(struct cursor *cursor)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64 && cursor->next < cursor->end; shift += 7) {
		uint8_t byte = *cursor->next++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	cursor_fail(cursor);
	return 0;
}
