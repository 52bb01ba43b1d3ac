/* Text on its way to standard output, or to a file that is created as a trace is. */
#pragma once

#include "schema/base/buffer.h"
#include "tracer/store/write/destination.h"

/* Starts zeroed, and must then be closed. */
struct outflow {
	struct buffer buffer; /* append to this */
	struct destination file;
	bool has_file;
};

/* PATH may be NULL or "-". A file that exists is an error unless FORCE is set. */
bool outflow_open(struct outflow *out, const char *path, bool force, struct error *err);
void outflow_close(struct outflow *out);

/* Writes the buffer out if it has grown large, unless that would take from a disk's reserve. */
bool outflow_drain(struct outflow *out, struct error *err);
bool outflow_finish(struct outflow *out, struct error *err);
