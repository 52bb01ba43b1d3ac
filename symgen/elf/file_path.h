/* Operations on paths that do not resolve symlinks. */
#pragma once

#include "schema/base/memory.h"

/*
 * The absolute name of the folder that holds PATH, for the caller to free. Symlinks are not
 * resolved: in an unpacked root or under /proc/PID/root, they would lead to the host's own files.
 */
char *file_path_folder(const char *path) ALLOCATOR;
