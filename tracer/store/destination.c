#include "tracer/store/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "schema/base/memory.h"
#include "schema/base/scoped.h"
#include "schema/base/stream.h"

#define TRACE_MODE 0600
#define WRITE_FLAGS (O_WRONLY | O_CLOEXEC | O_NOCTTY)
#define DEVICE_NULL makedev(1, 3)
#define DEVICE_FULL makedev(1, 7)

static bool same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* What can be written to without anything being overwritten. */
static bool is_drain(const struct stat *status)
{
	return S_ISFIFO(status->st_mode) ||
	       (S_ISCHR(status->st_mode) &&
		(status->st_rdev == DEVICE_NULL || status->st_rdev == DEVICE_FULL));
}

static bool open_standard_output(struct destination *destination, struct error *err)
{
	if (isatty(STDOUT_FILENO)) {
		error_set(err, "a trace is binary, and standard output is a terminal");
		return error_remedy(err, "Name a file, or send the output to a file or a pipe.");
	}
	destination->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	return destination->fd >= 0 || error_errno(err, errno, "cannot use standard output");
}

/* A file system without locks is no reason not to record. */
static bool lock(const struct destination *destination, struct error *err)
{
	if (flock(destination->fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
		return true;
	error_set(err, "another recording is writing to %s", destination->name);
	return error_remedy(err, "Choose another name, or end that recording first.");
}

/* Opens what was found as EXPECTED, and nothing that has taken its place since. */
static bool open_found(struct destination *destination, const struct stat *expected, int flags,
		       struct error *err)
{
	struct stat status;

	destination->fd = open(destination->name, WRITE_FLAGS | flags);
	if (destination->fd < 0 || fstat(destination->fd, &status) != 0)
		return error_errno(err, errno, "cannot open %s", destination->name);
	return same_file(&status, expected) ||
	       error_set(err, "%s was replaced while it was being opened", destination->name);
}

static const char *reason_to_spare(const struct stat *status)
{
	if (S_ISLNK(status->st_mode))
		return "it is a symbolic link";
	if (S_ISDIR(status->st_mode))
		return "it is a directory";
	if (!S_ISREG(status->st_mode))
		return "it is a device or a socket";
	if (status->st_nlink > 1)
		return "it has other names (hard links)";
	return status->st_uid != geteuid() ? "it belongs to another user" : NULL;
}

static bool open_existing(struct destination *destination, bool force, struct error *err)
{
	const char *path = destination->name, *reason;
	struct stat status;

	if (stat(path, &status) == 0 && is_drain(&status))
		return open_found(destination, &status, 0, err);
	if (lstat(path, &status) != 0)
		return error_errno(err, errno, "cannot open %s", path);
	reason = reason_to_spare(&status);
	if (reason) {
		error_set(err, "will not write to %s: %s", path, reason);
		return error_remedy(err, "Name a new file, or - for standard output.");
	}
	if (!force) {
		error_set(err, "%s exists already", path);
		err->code = EEXIST;
		return error_remedy(err, "Choose another name, or add --force to overwrite it.");
	}
	destination->replaces = true;
	return open_found(destination, &status, O_NOFOLLOW, err) && lock(destination, err);
}

bool destination_open(struct destination *destination, const char *path, bool force,
		      struct error *err)
{
	bool standard = !strcmp(path, "-");

	*destination = (struct destination){
		.name = memory_strdup(standard ? "standard output" : path),
		.fd = -1,
	};
	if (standard)
		return open_standard_output(destination, err);
	destination->fd = open(path, WRITE_FLAGS | O_CREAT | O_EXCL, TRACE_MODE);
	if (destination->fd < 0 && errno == EEXIST)
		return open_existing(destination, force, err);
	if (destination->fd < 0)
		return error_errno(err, errno, "cannot create %s", path);
	destination->created = lock(destination, err);
	return destination->created;
}

void destination_close(struct destination *destination)
{
	struct stat ours, named;

	if (destination->created && fstat(destination->fd, &ours) == 0 &&
	    lstat(destination->name, &named) == 0 && same_file(&ours, &named))
		unlink(destination->name);
	scoped_close(&destination->fd);
	free(destination->name);
}

static bool add_remedy(struct error *err)
{
	if (err->code == ENOSPC || err->code == EDQUOT || err->code == EFBIG)
		error_remedy(err, "What was written until now can be read. Make room, or record "
				  "to another file system.");
	return false;
}

bool destination_write(struct destination *destination, const char *bytes, size_t length,
		       struct error *err)
{
	size_t written;
	bool ok;

	if (destination->replaces &&
	    (fchmod(destination->fd, TRACE_MODE) != 0 || ftruncate(destination->fd, 0) != 0))
		return error_errno(err, errno, "cannot overwrite %s", destination->name);
	destination->replaces = false;
	ok = stream_write(destination->fd, destination->name, bytes, length, &written, err);
	destination->created &= !written;
	return ok || add_remedy(err);
}

bool destination_finish(struct destination *destination, struct error *err)
{
	int fd = destination->fd;

	destination->fd = -1;
	if (close(fd) == 0 || errno == EINTR)
		return true;
	error_errno(err, errno, "cannot write to %s", destination->name);
	return add_remedy(err);
}
