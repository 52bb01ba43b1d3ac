/*
 * File names, taken as they are written. The binary may lie in an unpacked root or under
 * /proc/PID/root, where resolving links as the kernel does would lead to the host's own files.
 */
#pragma once

#include "schema/base/memory.h"

/* The absolute name of the folder that holds PATH. The caller frees it. */
char *file_path_folder(const char *path) ALLOCATOR;

/* Follows PATH while it is a link, with absolute targets under ROOT. The caller frees it. */
char *file_path_follow(const char *path, const char *root) ALLOCATOR;
