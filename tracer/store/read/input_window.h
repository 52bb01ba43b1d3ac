/*
 * The bytes of a file or a pipe, through a window that moves forward. It never blocks.
 *
 * Only some files keep their descriptors. The others are opened for each read, so that there
 * can be more files than a process may have open.
 */
#pragma once

#include <sys/types.h>

#include "schema/base/buffer.h"

struct input_window {
	char *name;   /* the path, or "standard input" */
	int fd;	      /* or -1, for a file that is opened for each read */
	bool is_file; /* a regular file, which can be read at any offset */
	bool growing; /* a followed file, which may still grow */
	bool ended;   /* nothing will come after the window */
	dev_t device;
	ino_t inode;
	uint64_t origin; /* the file position that `offset` counts from */
	uint64_t offset; /* of the window */
	struct buffer buffer;
	size_t start; /* of the window in the buffer */
};

/* "-" is standard input. Close the window whether or not this succeeds. */
bool input_window_open(struct input_window *window, const char *path, bool growing,
		       bool keep_descriptor, struct error *err);
void input_window_close(struct input_window *window);

static inline const char *input_window_data(const struct input_window *window)
{
	return window->buffer.bytes + window->start;
}

static inline size_t input_window_bytes(const struct input_window *window)
{
	return window->buffer.length - window->start;
}

/* Widens the window to at least BYTES, or as far as it can for now. It may move in memory. */
bool input_window_fill(struct input_window *window, size_t bytes, struct error *err);
/* Moves the window's start. Only in a file may it move beyond the window's end. */
void input_window_skip(struct input_window *window, size_t bytes);
/* Frees the window's buffer, which must be empty. */
void input_window_rest(struct input_window *window);

/* Reads a file, bypassing the window. Returns how many bytes there were, or -1 with errno set. */
ssize_t input_window_read_at(const struct input_window *window, uint64_t offset, void *bytes,
			     size_t length);
