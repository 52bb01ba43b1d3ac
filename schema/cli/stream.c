#include "schema/cli/stream.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

#include "schema/cli/stop.h"

#define STALL_TIMEOUT_S 5

static bool give_up(const char *name, struct error *err)
{
	error_set(err, "cannot finish writing to %s: its reader has read nothing for %d s", name,
		  STALL_TIMEOUT_S);
	err->code = ETIMEDOUT;
	return error_remedy(err, "The output so far is readable.");
}

bool stream_write(int fd, const char *name, const char *bytes, size_t length, size_t *written,
		  struct error *err)
{
	struct pollfd room = { .fd = fd, .events = POLLOUT };

	for (*written = 0; *written < length;) {
		bool is_stopping = stop_requested();
		int ready = is_stopping ? poll(&room, 1, 1000 * STALL_TIMEOUT_S) : 1;
		/* A pipe that poll reports as writable takes PIPE_BUF bytes without blocking. */
		size_t size = min_u64(length - *written, is_stopping ? PIPE_BUF : SIZE_MAX);
		ssize_t count = ready > 0 ? write(fd, bytes + *written, size) : -1;

		if (!ready)
			return give_up(name, err);
		if (count > 0)
			*written += (size_t)count;
		else if (count < 0 && errno == EAGAIN) /* another process set O_NONBLOCK */
			poll(&room, 1, 1000 * STALL_TIMEOUT_S);
		else if (count == 0 || errno != EINTR)
			return error_errno(err, count ? errno : ENOSPC, "cannot write to %s", name);
	}
	return true;
}
