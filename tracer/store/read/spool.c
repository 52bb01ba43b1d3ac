#include "tracer/store/read/spool.h"

#include <errno.h>
#include <fcntl.h>

#include "schema/base/disk_reserve.h"
#include "schema/base/memory.h"
#include "schema/base/scoped.h"

void spool_release(struct spool *spool)
{
	if (spool->has_file)
		close(spool->fd);
}

/* /tmp is often in memory. */
static const char *spool_folder(void)
{
	return secure_getenv("TMPDIR") ?: "/var/tmp";
}

static bool create_file(struct spool *spool)
{
	SCOPED_FREE char *path = memory_printf("%s/cephtrace.XXXXXX", spool_folder());

	spool->fd = mkostemp(path, O_CLOEXEC);
	spool->has_file = spool->fd >= 0;
	return spool->has_file && unlink(path) == 0;
}

/* Sets errno. */
static bool has_room(const struct spool *spool, size_t length)
{
	if (disk_spare_bytes(disk_space_of(spool->fd)) >= (int64_t)length)
		return true;
	errno = ENOSPC;
	return false;
}

/* Not write_all: the library imports no write(), which shows that it cannot print. */
static bool write_at_end(struct spool *spool, const char *bytes, size_t length)
{
	while (length) {
		ssize_t written = pwrite(spool->fd, bytes, length, (off_t)spool->bytes);

		if (written < 0)
			return false;
		spool->bytes += (size_t)written;
		bytes += written;
		length -= (size_t)written;
	}
	return true;
}

bool spool_append(struct spool *spool, const void *bytes, size_t length, uint64_t *offset,
		  struct error *err)
{
	*offset = spool->bytes;
	if ((spool->has_file || create_file(spool)) && has_room(spool, length) &&
	    write_at_end(spool, bytes, length))
		return true;
	error_errno(err, errno, "cannot keep a temporary file in %s", spool_folder());
	return error_remedy(err, "Set TMPDIR to a folder that has room beyond the disk's reserve.");
}

ssize_t spool_read_at(const struct spool *spool, uint64_t offset, void *bytes, size_t length)
{
	return pread(spool->fd, bytes, length, (off_t)offset);
}
