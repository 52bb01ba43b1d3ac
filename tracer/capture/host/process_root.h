/*
 * Small files below another process's root, which its owner may have arranged in any way.
 *
 * No symbolic link is followed, so no path leaves the root. Nothing is opened but a regular file or
 * a folder, and no path is walked that meets a file system whose server could keep us waiting.
 */
#pragma once

#include "schema/base/buffer.h"

/* Set `pid`, and zero the rest. */
struct process_root {
	uint32_t pid;
	struct buffer mounts; /* its mountinfo, once that was needed */
};

void process_root_release(struct process_root *root);

/* PATH is absolute. Appends the file to TEXT. False if it cannot be read, or is over 1 MiB. */
bool process_root_read_file(struct process_root *root, const char *path, struct buffer *text);
/* A descriptor for fdopendir, or -1. */
int process_root_open_folder(struct process_root *root, const char *path);

/* Whether every mount on the way to PATH is of a local disk or of memory, by MOUNTINFO's text. */
bool mounts_are_local(const char *mountinfo, const char *path);
