/*
 * Whether two open files are one to a uprobe, which belongs to the inode that holds the bytes.
 *
 * stat cannot tell. Each overlay on a layer gives that layer's file another device, while two
 * snapshots or mounts of an image give separate inodes the same number, size and times.
 */
#pragma once

#include "schema/base/error.h"

/* It needs no privilege and changes nothing. Neither file may be empty. */
bool same_file_find_out(int fd, int other_fd, bool *is_same, struct error *err);
