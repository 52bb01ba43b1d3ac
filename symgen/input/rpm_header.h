/*
 * What an RPM's header says of its payload.
 *
 * The payload of rpm 6's format, and of any package with a file of 4 GiB or more, is a cpio archive
 * whose entries have only a number. Their names and sizes are in the header.
 */
#pragma once

#include "schema/base/arena.h"
#include "schema/base/error.h"

struct rpm_file {
	const char *path;
	uint64_t payload_bytes; /* 0 for all hard links of a file but the last */
};

/* A zeroed struct is empty. */
struct rpm_header {
	struct arena arena;
	const char *format, *compressor; /* such as "cpio" and "zstd" */
	struct rpm_file *files;		 /* by number; none if the entries have their own names */
	size_t file_count;
};

/* Release HEADER whether or not this succeeds. */
bool rpm_header_read(struct rpm_header *header, const char *path, struct error *err);
void rpm_header_release(struct rpm_header *header);
