#include "tests/unit/memory_trace.h"

#include <stdio.h>
#include <sys/mman.h>

static struct memory_file named(int fd)
{
	struct memory_file file = { .fd = fd };

	snprintf(file.path, sizeof(file.path), "/proc/self/fd/%d", fd);
	return file;
}

struct memory_file memory_file_create(const void *bytes, size_t length)
{
	int fd = memfd_create("trace", 0);

	assert_int_equal(write(fd, bytes, length), length);
	return named(fd);
}

struct memory_file memory_pipe_create(const void *bytes, size_t length)
{
	int ends[2];

	assert_int_equal(pipe(ends), 0);
	assert_int_equal(write(ends[1], bytes, length), length);
	close(ends[1]);
	return named(ends[0]);
}

void memory_file_close(struct memory_file *file)
{
	close(file->fd);
}

struct buffer memory_file_contents(const struct memory_file *file)
{
	struct buffer contents = { 0 };
	struct error err;

	assert_true(buffer_read_file(&contents, file->path, SIZE_MAX, &err));
	return contents;
}

/* Standard streams are the way in, as neither side takes such a path for a plain file or pipe. */
static int swap_in(int fd, int standard_fd)
{
	int saved = dup(standard_fd);

	assert_int_equal(dup2(fd, standard_fd), standard_fd);
	return saved;
}

static void swap_back(int saved, int standard_fd)
{
	dup2(saved, standard_fd);
	close(saved);
}

struct trace_writer *writer_to(const struct memory_file *file)
{
	int saved = swap_in(file->fd, STDOUT_FILENO);
	struct error err;
	struct trace_writer *writer = trace_writer_open("-", false, &err);

	swap_back(saved, STDOUT_FILENO);
	assert_non_null(writer);
	return writer;
}

void write_row(struct trace_writer *writer, const struct row *row)
{
	struct error err;

	assert_true(trace_writer_add(writer, row, &err));
}

void flush_at(struct trace_writer *writer, uint64_t now_us)
{
	struct error err;

	assert_true(trace_writer_flush(writer, now_us, &err));
}

void finish_at(struct trace_writer *writer, uint64_t now_us)
{
	struct error err;

	assert_true(trace_writer_finish(writer, now_us, &err));
	trace_writer_close(writer);
}

struct trace_reader *reader_of(const struct memory_file *file, struct trace_read_options options)
{
	struct trace_reader *reader;
	struct error err;
	int saved;

	lseek(file->fd, 0, SEEK_SET);
	saved = swap_in(file->fd, STDIN_FILENO);
	reader = trace_reader_open((const char *[]){ "-" }, 1, &options, &err);
	swap_back(saved, STDIN_FILENO);
	if (!reader)
		fail_msg("%s", err.message);
	return reader;
}

const struct row *read_row(struct trace_reader *reader)
{
	enum read_result result;
	const struct row *row;
	struct error err;

	do
		result = trace_reader_next(reader, &row, &err);
	while (result == READ_PAUSE);
	if (result == READ_FAILED)
		fail_msg("%s", err.message);
	return result == READ_ROW ? row : NULL;
}

bool read_completely(struct trace_reader *reader)
{
	const struct trace_summary *summary = trace_reader_summary(reader);
	bool complete = summary->segment_count && !summary->files[0]->damage.places;

	for (size_t i = 0; i < summary->segment_count; i++)
		complete &= summary->segments[i]->closed && !summary->segments[i]->missing_chunks;
	return complete;
}
