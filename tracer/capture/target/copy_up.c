#include "tracer/capture/target/copy_up.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "schema/base/clock.h"
#include "schema/base/scoped.h"
#include "tracer/capture/host/procfs.h"

/* The bits of an entry of /proc/PID/pagemap. */
#define PAGE_IS_PRESENT (1ull << 63)
#define PAGE_IS_OF_FILE (1ull << 61)
#define PAGE_FRAME ((1ull << 55) - 1)
/* Several pages are compared, since a page with a breakpoint is a private copy. */
#define MAX_PAGES 8

uint64_t copy_up_birth_ns(int fd)
{
	struct statx status;

	if (statx(fd, "", AT_EMPTY_PATH, STATX_BTIME, &status) != 0 ||
	    !(status.stx_mask & STATX_BTIME))
		return 0;
	return (uint64_t)status.stx_btime.tv_sec * NS_PER_S + status.stx_btime.tv_nsec;
}

static bool is_younger_than_process(int fd, uint32_t pid)
{
	struct process_stat stat;

	return procfs_stat(pid, &stat) &&
	       copy_up_birth_ns(fd) > procfs_start_ns(&stat) + (uint64_t)wall_offset_ns();
}

/* The page frame number at ADDRESS. 0 unless the page is file-backed and we have CAP_SYS_ADMIN. */
static uint64_t frame_at(uint32_t pid, uint64_t address)
{
	uint64_t entry = 0;
	char path[32], byte;
	SCOPED_FD map = -1;

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/pagemap", pid);
	map = open(path, O_RDONLY | O_CLOEXEC);
	if (!process_read_memory(pid, address, &byte, 1) ||
	    pread(map, &entry, sizeof(entry), (off_t)(address / getpagesize() * sizeof(entry))) < 0)
		return 0;
	return (entry & PAGE_IS_PRESENT) && (entry & PAGE_IS_OF_FILE) ? entry & PAGE_FRAME : 0;
}

static bool shares_a_page(int fd, uint32_t pid, const struct mapping *mapping)
{
	size_t length = min_u64(mapping->end - mapping->start, MAX_PAGES * getpagesize());
	char *own = mmap(NULL, length, PROT_READ, MAP_SHARED, fd, (off_t)mapping->file_offset);
	bool shares = false;

	if (own == MAP_FAILED)
		return false;
	for (size_t at = 0; !shares && at < length; at += getpagesize()) {
		uint64_t frame = frame_at(pid, mapping->start + at);

		shares = frame && frame == frame_at((uint32_t)getpid(), (uintptr_t)own + at);
	}
	munmap(own, length);
	return shares;
}

/*
 * A file that is newer than the process may also have been installed and then loaded normally. In
 * that case it shares its page frames with the mapping.
 */
bool copy_up_hides_mapping(int fd, uint32_t pid, const struct mapping *mapping)
{
	struct statfs system;

	return fstatfs(fd, &system) == 0 && system.f_type == OVERLAYFS_SUPER_MAGIC &&
	       is_younger_than_process(fd, pid) && !shares_a_page(fd, pid, mapping);
}
