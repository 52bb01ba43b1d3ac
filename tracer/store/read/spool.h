/* An unnamed temporary file for bytes that are needed later. It leaves the disk's reserve free. */
#pragma once

#include <sys/types.h>

#include "schema/base/error.h"

/* A zeroed struct is empty, and has no file yet. */
struct spool {
	bool has_file;
	int fd;
	uint64_t bytes;
};

void spool_release(struct spool *spool);

/* Sets *OFFSET to where the bytes went. The file is in $TMPDIR, or else in /var/tmp. */
bool spool_append(struct spool *spool, const void *bytes, size_t length, uint64_t *offset,
		  struct error *err);
/* Returns how many bytes there were, or -1 with errno set. */
ssize_t spool_read_at(const struct spool *spool, uint64_t offset, void *bytes, size_t length);
