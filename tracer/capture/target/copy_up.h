/*
 * To change a file in an overlay, even its mode or times, the kernel copies it to the upper layer.
 * Every path and descriptor in that overlay then leads to the copy, while processes that had mapped
 * the file go on with the original. A probe on the copy would never see them.
 */
#pragma once

#include "schema/elf/mappings.h"

/* The birth time of FD's inode, which a copy-up changes. 0 if the file system has none. */
uint64_t copy_up_birth_ns(int fd);
/* Whether FD, which was opened for MAPPING, is such a copy. */
bool copy_up_hides_mapping(int fd, uint32_t pid, const struct mapping *mapping);
