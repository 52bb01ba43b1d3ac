#include "tracer/store/write/destination.h"

#include <errno.h>
#include <sys/stat.h>

#include "schema/base/memory.h"
#include "schema/base/scoped.h"
#include "schema/cli/output_file.h"
#include "schema/cli/stream.h"

/* Object names are sensitive. */
#define PRIVATE_MODE 0600

bool destination_open(struct destination *destination, const char *path, bool force,
		      struct error *err)
{
	enum output_origin origin;
	int fd = output_file_open(path, PRIVATE_MODE, force, &origin, err);

	*destination = (struct destination){
		.name = memory_strdup(output_name(path)),
		.fd = fd,
		.created = fd >= 0 && origin == OUTPUT_CREATED,
		.replaces = fd >= 0 && origin == OUTPUT_EXISTING,
	};
	return fd >= 0;
}

void destination_close(struct destination *destination)
{
	struct stat ours, named;

	if (destination->created && fstat(destination->fd, &ours) == 0 && !ours.st_size &&
	    lstat(destination->name, &named) == 0 && ours.st_dev == named.st_dev &&
	    ours.st_ino == named.st_ino)
		unlink(destination->name);
	scoped_close(&destination->fd);
	free(destination->name);
}

static bool add_remedy(struct error *err)
{
	if (err->code == ENOSPC || err->code == EDQUOT || err->code == EFBIG)
		error_remedy(err, "The output so far is readable. Make room, or record "
				  "to another file system.");
	return false;
}

uint64_t destination_old_bytes(const struct destination *destination)
{
	struct stat status;

	if (!destination->replaces || fstat(destination->fd, &status) != 0)
		return 0;
	return (uint64_t)status.st_blocks * S_BLKSIZE;
}

bool destination_begin(struct destination *destination, struct error *err)
{
	if (destination->replaces &&
	    (fchmod(destination->fd, PRIVATE_MODE) != 0 || ftruncate(destination->fd, 0) != 0))
		return error_errno(err, errno, "cannot overwrite %s", destination->name);
	destination->replaces = false;
	return true;
}

bool destination_write(struct destination *destination, const char *bytes, size_t length,
		       struct error *err)
{
	size_t written;

	if (!destination_begin(destination, err))
		return false;
	return stream_write(destination->fd, destination->name, bytes, length, &written, err) ||
	       add_remedy(err);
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
