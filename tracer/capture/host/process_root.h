/*
 * Reads small files below another process's root, whose contents cannot be trusted.
 *
 * The kernel follows no symbolic link, so no path leaves the root. Only regular files and folders
 * are opened. A path that crosses a network file system is refused, since its server could hang.
 */
#pragma once

#include <sys/stat.h>

#include "schema/base/buffer.h"

/* Set `pid`, and zero the rest. */
struct process_root {
	uint32_t pid;
	struct buffer mounts; /* the process's mountinfo, read on first use */
};

void process_root_release(struct process_root *root);

/* PATH is absolute. Appends the file to TEXT. False if it cannot be read, or is over 1 MiB. */
bool process_root_read_file(struct process_root *root, const char *path, struct buffer *text);
/* A descriptor for fdopendir, or -1. */
int process_root_open_folder(struct process_root *root, const char *path);
/* For a file or a device. It follows links itself, one name at a time, as the process sees them. */
bool process_root_stat(struct process_root *root, const char *path, struct stat *status);
/* Whether a look at PATH, which has no links, cannot hang. */
bool process_root_is_local(struct process_root *root, const char *path);

/* Whether MOUNTINFO shows that every mount on the way to PATH is a local disk or in memory. */
bool mounts_are_local(const char *mountinfo, const char *path);
