#include "tracer/store/write/series.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>

#include "schema/base/memory.h"
#include "schema/base/scoped.h"
#include "schema/cli/log.h"
#include "tracer/store/codec/chunk_header.h"

#define EXTENSION ".ctrace"
#define TWO "[0-9][0-9]"
#define TAIL_PATTERN "." TWO TWO TWO TWO "T" TWO TWO TWO "." TWO TWO TWO "Z" EXTENSION

static int stem_length(const char *path)
{
	const char *dot = strrchr(path, '.');

	return (int)(dot && !strcmp(dot, EXTENSION) ? (size_t)(dot - path) : strlen(path));
}

/* With its final slash. */
static char *folder_of(const char *path)
{
	int length = (int)(basename(path) - path);

	return length ? memory_printf("%.*s", length, path) : memory_strdup("./");
}

int series_open_folder(const char *path, struct error *err)
{
	SCOPED_FREE char *folder = folder_of(path);
	struct stat status;
	int fd;

	if (!stem_length(basename(path)) || (stat(path, &status) == 0 && S_ISDIR(status.st_mode))) {
		error_set(err, "%s lacks a file name", path);
		error_remedy(err, "Add one, as in:  -o FOLDER/osds" EXTENSION);
		return -1;
	}
	fd = faccessat(AT_FDCWD, folder, R_OK | W_OK | X_OK, AT_EACCESS) == 0
		     ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
		     : -1;
	if (fd < 0)
		error_errno(err, errno, "cannot create files in %s", folder);
	return fd;
}

char *series_file_path(const char *path, uint64_t time_us)
{
	time_t seconds = (time_t)(time_us / 1000000);
	struct tm utc;
	char stamp[32];

	strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%S", gmtime_r(&seconds, &utc));
	return memory_printf("%.*s.%s.%06uZ" EXTENSION, stem_length(path), path, stamp,
			     (unsigned)(time_us % 1000000));
}

/* 0 for a file that is not ours to delete. */
static uint64_t size_if_ours(const char *file)
{
	char start[CHUNK_HEADER_BYTES];
	struct stat status;
	SCOPED_FD fd = lstat(file, &status) == 0 && S_ISREG(status.st_mode)
			       ? open(file, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)
			       : -1;

	if (fd < 0 || status.st_uid != geteuid() ||
	    (flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
	    read(fd, start, sizeof(start)) != sizeof(start) ||
	    !chunk_header_resembles(start, sizeof(start)))
		return 0;
	return (uint64_t)status.st_size;
}

static int newest_first(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*b)->d_name, (*a)->d_name);
}

bool series_prune(const char *path, uint64_t max_bytes, uint64_t *left_bytes, struct error *err)
{
	SCOPED_FREE char *folder = folder_of(path);
	size_t length = (size_t)stem_length(basename(path));
	struct dirent **entries;
	int count = scandir(folder, &entries, NULL, newest_first);
	bool ok = count >= 0 || error_errno(err, errno, "cannot read %s", folder);
	uint64_t total_bytes = *left_bytes = 0;

	for (int i = 0; i < count; i++) {
		SCOPED_FREE struct dirent *entry = entries[i];
		SCOPED_FREE char *file = memory_printf("%s%s", folder, entry->d_name);
		bool is_member = !strncmp(entry->d_name, basename(path), length) &&
				 !fnmatch(TAIL_PATTERN, entry->d_name + length, 0);
		uint64_t bytes = is_member ? size_if_ours(file) : 0;

		total_bytes += bytes;
		if (!bytes || total_bytes <= max_bytes)
			*left_bytes += bytes;
		else if (unlink(file) == 0)
			log_debug("deleted %s", file);
		else if (errno != ENOENT)
			ok = error_errno(err, errno, "cannot delete %s to make room", file);
	}
	if (count >= 0)
		free((void *)entries);
	return ok;
}
