/* Buffered text for standard output, or for a file that is created in the same way as a trace. */
#pragma once

#include "schema/base/buffer.h"
#include "tracer/store/write/destination.h"

/* Zero it before output_stream_open, and always call output_stream_close. */
struct output_stream {
	struct buffer buffer; /* append to this */
	struct destination file;
	bool has_file;
};

/* PATH may be NULL or "-". A file that exists is an error unless FORCE is set. */
bool output_stream_open(struct output_stream *out, const char *path, bool force, struct error *err);
void output_stream_close(struct output_stream *out);

/* Writes the buffer if it has grown large. Fails if the disk would have too little space left. */
bool output_stream_drain(struct output_stream *out, struct error *err);
bool output_stream_finish(struct output_stream *out, struct error *err);
