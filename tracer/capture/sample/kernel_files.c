#include "tracer/capture/sample/kernel_files.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "schema/base/memory.h"
#include "schema/base/scoped.h"

#define MIN_TEXT_BYTES 4096
#define MAX_TEXT_BYTES (1 << 20)

struct open_file {
	struct hash_key key;
	int fd;
	bool was_read;
};

static void close_file(struct open_file *file)
{
	close(file->fd);
	free(file);
}

void kernel_files_release(struct kernel_files *files)
{
	struct open_file *file;

	for (size_t position = 0; (file = hash_map_next(&files->open, &position));)
		close_file(file);
	hash_map_release(&files->open);
	buffer_release(&files->text);
}

void kernel_files_close_unused(struct kernel_files *files)
{
	struct hash_map kept = { 0 };
	struct open_file *file;

	for (size_t position = 0; (file = hash_map_next(&files->open, &position));) {
		if (!file->was_read) {
			close_file(file);
			continue;
		}
		file->was_read = false;
		hash_map_put(&kept, file->key, file);
	}
	hash_map_release(&files->open);
	files->open = kept;
}

static const char *read_whole(struct buffer *text, int fd)
{
	for (size_t room = MIN_TEXT_BYTES; room <= MAX_TEXT_BYTES; room = 2 * text->capacity) {
		char *bytes = buffer_reserve(text, room);
		ssize_t length = pread(fd, bytes, text->capacity, 0);

		if (length < 0)
			return NULL;
		if ((size_t)length < text->capacity) {
			bytes[length] = '\0';
			return bytes;
		}
	}
	errno = EFBIG;
	return NULL;
}

const char *kernel_file_read(struct kernel_files *files, const char *format, ...)
{
	struct open_file *file;
	struct hash_key key;
	char path[PATH_MAX];
	va_list arguments;
	const char *text;
	int fd, length;

	va_start(arguments, format);
	length = vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	if (length >= (int)sizeof(path)) {
		errno = ENAMETOOLONG;
		return NULL;
	}
	key = (struct hash_key){ hash_string(0, path), hash_string(1, path), (uint64_t)length };
	file = hash_map_get(&files->open, key);
	if (file && (text = read_whole(&files->text, file->fd))) {
		file->was_read = true;
		return text;
	}
	/* Its thread, cgroup or device is gone, and another may have taken the name. */
	if (file)
		close_file(hash_map_remove(&files->open, key));
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	text = read_whole(&files->text, fd);
	if (!text || files->open.count >= files->max_open) {
		close(fd);
		return text;
	}
	file = NEW(struct open_file);
	*file = (struct open_file){ key, fd, true };
	hash_map_put(&files->open, key, file);
	return text;
}

void text_numbers(const char *text, struct value *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		char *end = NULL;

		while (text && (*text == ' ' || *text == '\t'))
			text++;
		numbers[i] = text && isdigit((unsigned char)*text)
				     ? value_uint(strtoull(text, &end, 10))
				     : UNKNOWN_VALUE;
		text = end;
	}
}

struct value text_number(const char *text)
{
	struct value number;

	text_numbers(text, &number, 1);
	return number;
}

struct value text_number_after(const char *text, const char *key)
{
	for (const char *at = text; at && (at = strstr(at, key)); at++) {
		if (at == text || isspace((unsigned char)at[-1]))
			return text_number(at + strlen(key));
	}
	return UNKNOWN_VALUE;
}

struct value counter_increase(struct value *last, struct value now)
{
	struct value before = *last;

	*last = now;
	if (!value_present(&before) || !value_present(&now) || now.u < before.u)
		return UNKNOWN_VALUE;
	return value_uint(now.u - before.u);
}
