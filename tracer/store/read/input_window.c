#include "tracer/store/read/input_window.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "schema/base/memory.h"
#include "schema/base/scoped.h"

/* Without O_NONBLOCK, opening a FIFO would wait for its writer. */
#define READ_FLAGS (O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK)
#define READ_AHEAD_BYTES 4096

static bool check_kind(const struct input_window *window, const struct stat *status,
		       struct error *err)
{
	if (S_ISDIR(status->st_mode)) {
		error_set(err, "%s is a directory, not a trace", window->name);
		return error_remedy(err, "Name the files in it: %s/*.ctrace", window->name);
	}
	if (isatty(window->fd)) {
		error_set(err, "%s is a terminal, not a trace", window->name);
		return error_remedy(err, "Name a file, or pipe a trace in.");
	}
	return true;
}

bool input_window_open(struct input_window *window, const char *path, bool growing,
		       bool keep_descriptor, struct error *err)
{
	bool standard = !strcmp(path, "-");
	struct stat status;

	*window =
		(struct input_window){ .name = memory_strdup(standard ? "standard input" : path) };
	window->fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
			      : open(path, READ_FLAGS);
	if (window->fd < 0 || fstat(window->fd, &status) != 0) {
		error_errno(err, errno, "cannot open %s", window->name);
		if (err->code == EACCES)
			error_remedy(err, "Traces are created with mode 0600. Use sudo, or use "
					  "chown to share one.");
		return false;
	}
	if (!check_kind(window, &status, err))
		return false;
	window->is_file = S_ISREG(status.st_mode);
	window->growing = window->is_file && growing;
	window->device = status.st_dev;
	window->inode = status.st_ino;
	if (window->is_file && standard) {
		off_t position = lseek(window->fd, 0, SEEK_CUR);

		window->origin = position > 0 ? (uint64_t)position : 0;
	} else if (window->is_file && !keep_descriptor) {
		close(window->fd);
		window->fd = -1;
	}
	buffer_reserve(&window->buffer, 1);
	return true;
}

void input_window_close(struct input_window *window)
{
	scoped_close(&window->fd);
	buffer_release(&window->buffer);
	free(window->name);
}

static ssize_t read_file(const struct input_window *window, int fd, uint64_t offset, char *bytes,
			 size_t length)
{
	size_t done = 0;
	struct stat status;

	while (done < length) {
		ssize_t got = pread(fd, bytes + done, length - done,
				    (off_t)(window->origin + offset + done));

		if (got < 0 && errno != EINTR)
			return -1;
		if (got == 0)
			break;
		done += got > 0 ? (size_t)got : 0;
	}
	/* The file was truncated. A follower would otherwise wait for ever beyond its end. */
	if (!done && window->growing && fstat(fd, &status) == 0 &&
	    (uint64_t)status.st_size < window->origin + offset) {
		errno = ESTALE;
		return -1;
	}
	return (ssize_t)done;
}

ssize_t input_window_read_at(const struct input_window *window, uint64_t offset, void *bytes,
			     size_t length)
{
	SCOPED_FD reopened = -1;
	struct stat status;

	if (window->fd >= 0)
		return read_file(window, window->fd, offset, bytes, length);
	reopened = open(window->name, READ_FLAGS);
	if (reopened < 0 || fstat(reopened, &status) != 0)
		return -1;
	if (status.st_dev != window->device || status.st_ino != window->inode) {
		errno = ESTALE;
		return -1;
	}
	return read_file(window, reopened, offset, bytes, length);
}

/* Returns 0 both at the end and when there is nothing for now. */
static ssize_t read_more(struct input_window *window, char *bytes, size_t length)
{
	struct pollfd ready = { .fd = window->fd, .events = POLLIN };
	ssize_t got;

	if (window->is_file) {
		got = input_window_read_at(window, window->offset + input_window_bytes(window),
					   bytes, length);
		window->ended = !got && !window->growing;
		return got;
	}
	if (poll(&ready, 1, 0) <= 0)
		return 0;
	got = read(window->fd, bytes, length);
	window->ended = !got;
	return got < 0 && (errno == EINTR || errno == EAGAIN) ? 0 : got;
}

bool input_window_fill(struct input_window *window, size_t bytes, struct error *err)
{
	struct buffer *buffer = &window->buffer;

	while (input_window_bytes(window) < bytes && !window->ended) {
		size_t length = bytes - input_window_bytes(window) + READ_AHEAD_BYTES;
		ssize_t got;

		/* Compact only once half the buffer is consumed, for linear cost. */
		if (window->start >= input_window_bytes(window)) {
			memmove(buffer->bytes, input_window_data(window),
				input_window_bytes(window));
			buffer->length -= window->start;
			window->start = 0;
		}
		got = read_more(window, buffer_reserve(buffer, length), length);
		if (got < 0 && errno == ESTALE)
			return error_set(err, "%s was overwritten while it was being read",
					 window->name);
		if (got < 0)
			return error_errno(err, errno, "cannot read %s", window->name);
		if (!got)
			break;
		buffer->length += (size_t)got;
	}
	return true;
}

void input_window_skip(struct input_window *window, size_t bytes)
{
	window->start += min_u64(bytes, input_window_bytes(window));
	window->offset += bytes;
}

void input_window_rest(struct input_window *window)
{
	buffer_release(&window->buffer);
	window->start = 0;
}
