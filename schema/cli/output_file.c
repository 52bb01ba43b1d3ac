#include "schema/cli/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "schema/base/memory.h"
#include "schema/base/scoped.h"
#include "schema/cli/stream.h"

#define WRITE_FLAGS (O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NOFOLLOW)
#define DEVICE_NULL makedev(1, 3)
#define DEVICE_FULL makedev(1, 7)
#define MAX_DESCRIPTOR_DIGITS 9

/* The descriptor that PATH names, or -1. */
static int named_descriptor(const char *path)
{
	static const char *const folders[] = { "/dev/fd/", "/proc/self/fd/" };

	if (!strcmp(path, "-") || !strcmp(path, "/dev/stdout"))
		return STDOUT_FILENO;
	if (!strcmp(path, "/dev/stderr"))
		return STDERR_FILENO;
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		const char *number;
		size_t digits;

		if (strncmp(path, folders[i], strlen(folders[i])) != 0)
			continue;
		number = path + strlen(folders[i]);
		digits = strspn(number, "0123456789");
		if (digits && digits <= MAX_DESCRIPTOR_DIGITS && !number[digits])
			return (int)strtol(number, NULL, 10);
	}
	return -1;
}

bool output_is_standard_output(const char *path)
{
	return named_descriptor(path) == STDOUT_FILENO;
}

const char *output_name(const char *path)
{
	return output_is_standard_output(path) ? "standard output" : path;
}

static bool copy_descriptor(const char *path, int *fd, struct error *err)
{
	int original = named_descriptor(path);

	/* Only inherited descriptors lack FD_CLOEXEC: the program sets it on all its own. */
	if (fcntl(original, F_GETFD) != 0)
		return error_errno(err, EBADF, "cannot use %s", output_name(path));
	*fd = fcntl(original, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	return *fd >= 0 || error_errno(err, errno, "cannot use %s", output_name(path));
}

/* Writing to one of these overwrites nothing. */
static bool is_pipe_or_null_device(const struct stat *status)
{
	return S_ISFIFO(status->st_mode) ||
	       (S_ISCHR(status->st_mode) &&
		(status->st_rdev == DEVICE_NULL || status->st_rdev == DEVICE_FULL));
}

static const char *reason_to_refuse(const struct stat *status)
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

static bool check_replacing(const char *path, const struct stat *status, bool may_replace,
			    struct error *err)
{
	const char *reason = reason_to_refuse(status);

	if (reason) {
		error_set(err, "will not write to %s: %s", path, reason);
		return error_remedy(err, "Choose another name, or move it out of the way.");
	}
	if (may_replace)
		return true;
	error_set(err, "%s exists already", path);
	err->code = EEXIST;
	return error_remedy(err, "Choose another name, or add --force to overwrite it.");
}

/* Succeeds on a file system that has no locks. */
static bool lock(int fd, const char *path, struct error *err)
{
	if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
		return true;
	error_set(err, "another recording is writing to %s", path);
	return error_remedy(err, "Choose another name, or end that recording first.");
}

/*
 * Opens PATH, and fails if it is not the file that lstat gave as EXPECTED. Only with O_CREAT
 * does the kernel apply fs.protected_fifos to a FIFO that another user has left in /tmp.
 */
static bool open_same_file(const char *path, const struct stat *expected, int *fd,
			   struct error *err)
{
	struct stat status;

	*fd = open(path, WRITE_FLAGS | O_CREAT, 0600);
	if (*fd < 0 || fstat(*fd, &status) != 0)
		return error_errno(err, errno, "cannot open %s", path);
	return (status.st_dev == expected->st_dev && status.st_ino == expected->st_ino) ||
	       error_set(err, "%s was replaced while it was being opened", path);
}

static bool open_existing(const char *path, bool may_replace, int *fd, enum output_origin *origin,
			  struct error *err)
{
	struct stat status;

	if (lstat(path, &status) != 0)
		return error_errno(err, errno, "cannot open %s", path);
	if (is_pipe_or_null_device(&status))
		return open_same_file(path, &status, fd, err);
	*origin = OUTPUT_EXISTING;
	return check_replacing(path, &status, may_replace, err) &&
	       open_same_file(path, &status, fd, err) && lock(*fd, path, err);
}

static bool open_path(const char *path, mode_t mode, bool may_replace, int *fd,
		      enum output_origin *origin, struct error *err)
{
	*origin = OUTPUT_STREAM;
	if (named_descriptor(path) >= 0)
		return copy_descriptor(path, fd, err);
	*fd = open(path, WRITE_FLAGS | O_CREAT | O_EXCL, mode);
	if (*fd < 0 && errno == EEXIST)
		return open_existing(path, may_replace, fd, origin, err);
	if (*fd < 0)
		return error_errno(err, errno, "cannot create %s", path);
	*origin = OUTPUT_CREATED;
	return lock(*fd, path, err);
}

int output_file_open(const char *path, mode_t mode, bool may_replace, enum output_origin *origin,
		     struct error *err)
{
	int fd = -1;

	if (open_path(path, mode, may_replace, &fd, origin, err))
		return fd;
	scoped_close(&fd);
	return -1;
}

/* Neither rename nor link follows a symbolic link that has appeared at PATH since its check. */
static bool save_atomically(const char *path, mode_t mode, bool may_replace,
			    const struct buffer *contents, struct error *err)
{
	SCOPED_FREE char *temporary = memory_printf("%s.XXXXXX", path);
	SCOPED_FD fd = mkostemp(temporary, O_CLOEXEC);
	size_t written;
	bool ok;

	if (fd < 0)
		return error_errno(err, errno, "cannot create %s", path);
	ok = stream_write(fd, path, contents->bytes, contents->length, &written, err);
	if (ok && (fchmod(fd, mode) != 0 || fsync(fd) != 0 ||
		   (may_replace ? rename(temporary, path) : link(temporary, path)) != 0))
		ok = error_errno(err, errno, "cannot create %s", path);
	if (!ok || !may_replace)
		unlink(temporary);
	return ok;
}

bool output_file_save(const char *path, mode_t mode, bool may_replace,
		      const struct buffer *contents, struct error *err)
{
	SCOPED_FD fd = -1;
	struct stat status;
	size_t written;

	if (named_descriptor(path) >= 0) {
		if (!copy_descriptor(path, &fd, err))
			return false;
	} else if (lstat(path, &status) != 0) {
		return save_atomically(path, mode, may_replace, contents, err);
	} else if (!is_pipe_or_null_device(&status)) {
		return check_replacing(path, &status, may_replace, err) &&
		       save_atomically(path, mode, may_replace, contents, err);
	} else if (!open_same_file(path, &status, &fd, err)) {
		return false;
	}
	return stream_write(fd, output_name(path), contents->bytes, contents->length, &written,
			    err);
}
