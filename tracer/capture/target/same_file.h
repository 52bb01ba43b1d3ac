/*
 * Whether two open files share the underlying inode, to which a uprobe is attached.
 *
 * stat cannot tell. Two overlays on one layer report different devices for the same file, while two
 * snapshots of an image report the same number, size and times for different inodes.
 */
#pragma once

#include "schema/base/error.h"

/* It needs no privilege and changes nothing. Neither file may be empty. */
bool same_file_compare(int fd, int other_fd, bool *is_same, struct error *err);
