#include "schema/elf/mappings.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "schema/base/scoped.h"

bool mapping_reader_open(struct mapping_reader *reader, uint32_t pid, struct error *err)
{
	char path[32];

	*reader = (struct mapping_reader){ 0 };
	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/maps", pid);
	reader->listing = fopen(path, "re");
	return reader->listing || error_errno(err, errno, "cannot open %s", path);
}

void mapping_reader_close(struct mapping_reader *reader)
{
	if (reader->listing)
		fclose(reader->listing);
	free(reader->line);
}

/* A line is "start-end permissions offset major:minor inode path". */
static bool parse_mapping(const char *line, struct mapping *mapping)
{
	unsigned major, minor;
	int path_start = 0;

	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %*2cx%*c %" SCNx64 " %x:%x %" SCNu64 " %n",
		   &mapping->start, &mapping->end, &mapping->file_offset, &major, &minor,
		   &mapping->inode, &path_start) != 6)
		return false;
	mapping->device = makedev(major, minor);
	mapping->path = line + path_start;
	return mapping->inode && mapping->path[0] == '/';
}

bool mapping_reader_next(struct mapping_reader *reader, struct mapping *mapping)
{
	while (reader->listing &&
	       getline(&reader->line, &reader->line_capacity, reader->listing) > 0) {
		/* No system call accepts a longer path, so the rest is dropped. */
		reader->line[min_u64(strcspn(reader->line, "\n"), 2 * PATH_MAX)] = '\0';
		if (parse_mapping(reader->line, mapping))
			return true;
	}
	return false;
}

/* Opening a device can have effects, so the file is looked at first. */
static int open_regular(const char *path, const struct mapping *expected)
{
	SCOPED_FD handle = open(path, O_PATH | O_CLOEXEC);
	struct stat status;
	char again[32];

	if (handle < 0 || fstat(handle, &status) != 0)
		return -1;
	if (!S_ISREG(status.st_mode) || (expected && status.st_ino != expected->inode)) {
		errno = ENOENT;
		return -1;
	}
	snprintf(again, sizeof(again), "/proc/self/fd/%d", handle);
	/* Without O_NONBLOCK, the file's owner could block the open with a lease. */
	return open(again, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

int mapping_open_file(uint32_t pid, const struct mapping *mapping)
{
	char path[PATH_MAX + 32];
	int fd, first_errno;

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/map_files/%" PRIx64 "-%" PRIx64, pid,
		 mapping->start, mapping->end);
	fd = open_regular(path, NULL);
	if (fd >= 0)
		return fd;
	/* map_files needs more privilege. Compare only inodes: overlayfs changes the device. */
	first_errno = errno;
	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/root%s", pid, mapping->path);
	fd = open_regular(path, mapping);
	if (fd >= 0)
		return fd;
	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/exe", pid);
	fd = open_regular(path, mapping);
	if (fd < 0)
		errno = first_errno;
	return fd;
}
