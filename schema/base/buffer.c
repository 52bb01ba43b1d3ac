#include "schema/base/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>

#include "schema/base/memory.h"
#include "schema/base/scoped.h"

#define READ_BYTES 16384

void buffer_grow(struct buffer *buffer, size_t more)
{
	buffer->capacity = max_u64(2 * buffer->capacity, buffer->length + more + 64);
	buffer->bytes = memory_resize(buffer->bytes, buffer->capacity, 1);
}

void buffer_release(struct buffer *buffer)
{
	free(buffer->bytes);
	*buffer = (struct buffer){ 0 };
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	size_t room = 128;

	for (;;) {
		va_list arguments;
		size_t length;

		va_start(arguments, format);
		length = (size_t)vsnprintf(buffer_reserve(buffer, room), room, format, arguments);
		va_end(arguments);
		if (length < room) {
			buffer->length += length;
			return;
		}
		room = length + 1;
	}
}

void buffer_append_hex(struct buffer *buffer, const void *bytes, size_t length)
{
	for (const uint8_t *byte = bytes; length--; byte++)
		buffer_printf(buffer, "%02x", *byte);
}

bool buffer_read_fd(struct buffer *buffer, int fd, const char *path, size_t limit_bytes,
		    struct error *err)
{
	size_t start = buffer->length;

	for (;;) {
		ssize_t got = read(fd, buffer_reserve(buffer, READ_BYTES), READ_BYTES);

		if (got == 0)
			return true;
		if (got < 0 && errno == EINTR)
			continue;
		if (got < 0)
			return error_errno(err, errno, "cannot read %s", path);
		buffer->length += (size_t)got;
		if (buffer->length - start > limit_bytes)
			return error_set(err, "%s is larger than the limit of %zu bytes", path,
					 limit_bytes);
	}
}

bool buffer_read_file(struct buffer *buffer, const char *path, size_t limit_bytes,
		      struct error *err)
{
	SCOPED_FD fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return error_errno(err, errno, "cannot open %s", path);
	return buffer_read_fd(buffer, fd, path, limit_bytes, err);
}

size_t write_all(int fd, const char *bytes, size_t length)
{
	size_t done = 0;

	while (done < length) {
		ssize_t written = write(fd, bytes + done, length - done);

		if (written < 0)
			break;
		done += (size_t)written;
	}
	return done;
}
