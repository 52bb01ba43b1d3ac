/* The building blocks of payloads: varints, and sections (a length, then that many bytes). */
#pragma once

#include "schema/base/buffer.h"
#include "schema/base/cursor.h"

#define VARINT_MAX_BYTES 10

/* Small numbers of either sign become small. All arithmetic here is modulo 2^64. */
static inline uint64_t zigzag(uint64_t number)
{
	return number << 1 ^ (0 - (number >> 63));
}

static inline uint64_t unzigzag(uint64_t number)
{
	return number >> 1 ^ (0 - (number & 1));
}

/* Returns the position after the varint. */
static inline char *varint_put(char *out, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		*out++ = (char)(number | 0x80);
	*out++ = (char)number;
	return out;
}

static inline void varint_append(struct buffer *out, uint64_t number)
{
	char *start = buffer_reserve(out, VARINT_MAX_BYTES);

	out->length += (size_t)(varint_put(start, number) - start);
}

static inline void section_append(struct buffer *out, const void *bytes, size_t length)
{
	varint_append(out, length);
	buffer_append(out, bytes, length);
}

static inline void section_append_string(struct buffer *out, const char *text)
{
	section_append(out, text, strlen(text));
}

/* A cursor over the next section. If there is none, both cursors have failed. */
static inline struct cursor section_take(struct cursor *cursor)
{
	uint64_t length = cursor_varint(cursor);
	const void *bytes = cursor_bytes(cursor, length);
	struct cursor section = cursor_over(bytes, bytes ? length : 0);

	section.failed = !bytes;
	return section;
}

static inline bool section_is(struct cursor section, const char *text)
{
	return cursor_left(&section) == strlen(text) && !memcmp(section.next, text, strlen(text));
}
