/* A growable array of bytes. A zeroed struct is an empty buffer. Growth moves the bytes. */
#pragma once

#include <string.h>

#include "schema/base/error.h"

struct buffer {
	char *bytes;
	size_t length;
	size_t capacity;
};

void buffer_grow(struct buffer *buffer, size_t more);
void buffer_release(struct buffer *buffer);

/* Makes room for MORE bytes and returns where they go; the caller then adds to `length`. */
static inline char *buffer_reserve(struct buffer *buffer, size_t more)
{
	if (more >= buffer->capacity - buffer->length)
		buffer_grow(buffer, more);
	return buffer->bytes + buffer->length;
}

static inline void buffer_append(struct buffer *buffer, const void *bytes, size_t length)
{
	if (length)
		memcpy(buffer_reserve(buffer, length), bytes, length);
	buffer->length += length;
}

static inline void buffer_append_char(struct buffer *buffer, char c)
{
	*buffer_reserve(buffer, 1) = c;
	buffer->length++;
}

static inline void buffer_append_string(struct buffer *buffer, const char *text)
{
	buffer_append(buffer, text, strlen(text));
}

/* The contents as a C string, valid until the next change. */
static inline const char *buffer_string(struct buffer *buffer)
{
	*buffer_reserve(buffer, 1) = '\0';
	return buffer->bytes;
}

void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
/* Two lower-case digits a byte. */
void buffer_append_hex(struct buffer *buffer, const void *bytes, size_t length);

/* Appends a whole file, which may be a pipe or in /proc. More than LIMIT_BYTES is an error. */
bool buffer_read_file(struct buffer *buffer, const char *path, size_t limit_bytes,
		      struct error *err);
/* The same for a file that is open. PATH is for messages. */
bool buffer_read_fd(struct buffer *buffer, int fd, const char *path, size_t limit_bytes,
		    struct error *err);

/*
 * Writes to a regular file. Returns the bytes written; if they are fewer than LENGTH, errno says
 * why. For a pipe or a terminal, whose reader can stall, use stream_write.
 */
size_t write_all(int fd, const char *bytes, size_t length);
