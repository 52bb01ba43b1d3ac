/*
 * The space that a recording leaves free: 5% of its file system, up to 1 GiB. A monitor or an OSD
 * whose disk is full stops, and a tracer must not be the cause.
 */
#pragma once

#include "schema/base/error.h"

struct disk_space {
	uint64_t free_bytes; /* for an ordinary user, which Ceph's daemons are */
	uint64_t reserve_bytes;
	uint64_t block_bytes;
};

/* The space on FD's file system. It is unlimited for a pipe, a device, or a size of 0. */
struct disk_space disk_space_of(int fd);
/* The bytes that can be written before the reserve. Negative if the reserve is partly used. */
int64_t disk_spare_bytes(struct disk_space space);

/* Sets ERR, with the code ENOSPC, to say that there is no room for more of NAME. */
bool disk_reserve_error(struct disk_space space, const char *name, struct error *err);
/* Fails if BYTES more in FD would take from the reserve. */
bool disk_reserve_check(int fd, const char *name, size_t bytes, struct error *err);
