#include "tracer/store/write/overwrite.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "schema/base/scoped.h"
#include "tracer/store/codec/chunk_header.h"

static bool holds_trace(const char *path)
{
	struct stat status;
	SCOPED_FD fd = stat(path, &status) == 0 && S_ISREG(status.st_mode)
			       ? open(path, O_RDONLY | O_CLOEXEC)
			       : -1;
	char start[CHUNK_HEADER_BYTES];

	return fd >= 0 && read(fd, start, sizeof(start)) == sizeof(start) &&
	       chunk_header_resembles(start, sizeof(start));
}

bool overwrite_check(const char *path, const char *what, struct error *err)
{
	if (!holds_trace(path))
		return true;
	error_set(err, "%s is a trace, and would be overwritten with %s", path, what);
	return error_remedy(err, "Choose another name.");
}
