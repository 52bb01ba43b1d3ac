#include "tracer/print/output_stream.h"

#include <unistd.h>

#include "schema/base/disk_reserve.h"
#include "schema/cli/log.h"
#include "schema/cli/output_file.h"
#include "schema/cli/stream.h"

#define LARGE_BYTES 65536

bool output_stream_open(struct output_stream *out, const char *path, bool force, struct error *err)
{
	out->has_file = path && !output_is_standard_output(path);
	return !out->has_file || destination_open(&out->file, path, force, err);
}

void output_stream_close(struct output_stream *out)
{
	if (out->has_file)
		destination_close(&out->file);
	buffer_release(&out->buffer);
}

static bool write_out(struct output_stream *out, struct error *err)
{
	size_t length = out->buffer.length, written;

	out->buffer.length = 0;
	if (out->has_file)
		return destination_write(&out->file, out->buffer.bytes, length, err);
	if (isatty(STDOUT_FILENO))
		log_end_progress();
	return stream_write(STDOUT_FILENO, "standard output", out->buffer.bytes, length, &written,
			    err);
}

bool output_stream_drain(struct output_stream *out, struct error *err)
{
	if (out->buffer.length < LARGE_BYTES)
		return true;
	/* A Perfetto timeline is many times larger than its trace, and can fill the disk. */
	if (out->has_file &&
	    !(destination_begin(&out->file, err) &&
	      disk_reserve_check(out->file.fd, out->file.name, out->buffer.length, err)))
		return false;
	return write_out(out, err);
}

bool output_stream_finish(struct output_stream *out, struct error *err)
{
	return write_out(out, err) && (!out->has_file || destination_finish(&out->file, err));
}
