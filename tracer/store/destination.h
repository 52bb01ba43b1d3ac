/*
 * The file or pipe that a trace goes to.
 *
 * The tracer runs as root, often in a folder that others can write to. So it overwrites only a
 * regular file of its own user, named directly, that has no other name and no other recording.
 */
#pragma once

#include "schema/base/error.h"

struct destination {
	char *name; /* the path, or words for standard output */
	int fd;
	bool created;  /* by us, and still empty */
	bool replaces; /* a file whose old contents are still there */
};

/* "-" is standard output. Close the destination whether or not this succeeds. */
bool destination_open(struct destination *destination, const char *path, bool force,
		      struct error *err);
/* Removes a file that we created and never wrote to. */
void destination_close(struct destination *destination);

bool destination_write(struct destination *destination, const char *bytes, size_t length,
		       struct error *err);
/* Some file systems report a failed write only now. */
bool destination_finish(struct destination *destination, struct error *err);
