/* Text on its way to standard output, or to a file that is created as a trace is. */
#pragma once

#include "schema/base/buffer.h"
#include "tracer/store/write/destination.h"

/* Starts zeroed, and must then be closed. */
struct output_stream {
	struct buffer buffer; /* append to this */
	struct destination file;
	bool has_file;
};

/* PATH may be NULL or "-". A file that exists is an error unless FORCE is set. */
bool output_stream_open(struct output_stream *out, const char *path, bool force, struct error *err);
void output_stream_close(struct output_stream *out);

/* Writes the buffer out if it has grown large, unless that would take from a disk's reserve. */
bool output_stream_drain(struct output_stream *out, struct error *err);
bool output_stream_finish(struct output_stream *out, struct error *err);
