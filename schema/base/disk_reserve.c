#include "schema/base/disk_reserve.h"

#include <errno.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#define RESERVE_PERCENT 5
#define MAX_RESERVE_BYTES (1u << 30)
/* Leaves room for sums in an int64_t. */
#define UNLIMITED_BYTES (UINT64_C(1) << 60)
#define MIB (1024.0 * 1024)

static uint64_t bytes_of(uint64_t blocks, uint64_t block_bytes)
{
	return min_u64(blocks, UNLIMITED_BYTES / block_bytes) * block_bytes;
}

struct disk_space disk_space_of(int fd)
{
	struct statvfs disk;
	struct stat status;

	if (fstat(fd, &status) != 0 || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) ||
	    fstatvfs(fd, &disk) != 0 || !disk.f_blocks || !disk.f_frsize)
		return (struct disk_space){ .free_bytes = UNLIMITED_BYTES };
	return (struct disk_space){
		.free_bytes = bytes_of(disk.f_bavail, disk.f_frsize),
		.reserve_bytes =
			min_u64(bytes_of(disk.f_blocks, disk.f_frsize) * RESERVE_PERCENT / 100,
				MAX_RESERVE_BYTES),
		.block_bytes = disk.f_frsize,
	};
}

/* A write of one byte can take a whole block. */
int64_t disk_spare_bytes(struct disk_space space)
{
	return (int64_t)space.free_bytes - (int64_t)(space.reserve_bytes + space.block_bytes);
}

bool disk_reserve_error(struct disk_space space, const char *name, struct error *err)
{
	error_set(err,
		  "no room for %s: its file system has %.2f MiB free, and cephtrace stops "
		  "early enough to leave %.2f MiB as a reserve",
		  name, (double)space.free_bytes / MIB, (double)space.reserve_bytes / MIB);
	err->code = ENOSPC;
	return error_remedy(err, "The output so far is readable. Make room, or write to "
				 "another file system.");
}

bool disk_reserve_check(int fd, const char *name, size_t bytes, struct error *err)
{
	struct disk_space space = disk_space_of(fd);

	return (int64_t)bytes <= disk_spare_bytes(space) || disk_reserve_error(space, name, err);
}
