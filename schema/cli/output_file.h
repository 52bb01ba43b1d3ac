/*
 * The one way in which an output file is opened.
 *
 * These programs run as root, often in a folder that others can write to. So they follow no
 * symbolic link in a path's last component, write to no device but /dev/null and /dev/full, and
 * replace only a regular file of their own user that has no other hard link.
 *
 * "-", /dev/stdout, /dev/stderr, /dev/fd/N and /proc/self/fd/N name descriptors that the program
 * was started with. They are written to as the shell set them up, and never truncated.
 */
#pragma once

#include <sys/types.h>

#include "schema/base/buffer.h"
#include "schema/base/error.h"

enum output_origin {
	OUTPUT_STREAM, /* a descriptor, a FIFO or a device */
	OUTPUT_CREATED,
	OUTPUT_EXISTING, /* its contents are still there, for the caller to truncate */
};

bool output_is_standard_output(const char *path);
/* For messages: PATH, or "standard output". */
const char *output_name(const char *path);

/*
 * Returns a descriptor, or -1. A new file gets MODE. Without MAY_REPLACE, a regular file that
 * exists is an error with the code EEXIST. A regular file is locked until it is closed.
 */
int output_file_open(const char *path, mode_t mode, bool may_replace, enum output_origin *origin,
		     struct error *err);

/* Writes a small file by the same rules. A regular file is replaced atomically. */
bool output_file_save(const char *path, mode_t mode, bool may_replace,
		      const struct buffer *contents, struct error *err);
