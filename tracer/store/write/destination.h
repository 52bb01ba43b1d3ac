/*
 * The file or pipe that a trace, a report or an export goes to, opened as output_file.h describes.
 * A command that fails before its first write leaves an old file as it was, and no new one.
 */
#pragma once

#include "schema/base/error.h"

struct destination {
	char *name; /* the path, or "standard output" */
	int fd;
	bool created;  /* by us */
	bool replaces; /* a file whose old contents are still there */
};

/* "-" is standard output. Close the destination whether or not this succeeds. */
bool destination_open(struct destination *destination, const char *path, bool force,
		      struct error *err);
/* Removes a file that we created and never wrote to. */
void destination_close(struct destination *destination);

/* The space that will be freed when the old contents go. */
uint64_t destination_old_bytes(const struct destination *destination);
/* Empties a file that is being replaced. The first write does so too. */
bool destination_begin(struct destination *destination, struct error *err);
bool destination_write(struct destination *destination, const char *bytes, size_t length,
		       struct error *err);
/* Closes the file. Some file systems report a failed write only at close(2). */
bool destination_finish(struct destination *destination, struct error *err);
