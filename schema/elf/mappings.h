/* The files whose code a running process has mapped. */
#pragma once

#include <stdio.h>

#include "schema/base/error.h"

struct mapping {
	uint64_t start, end, file_offset;
	uint64_t device, inode;
	const char *path; /* as it was when it was mapped; may end in " (deleted)" */
};

/* Walks the executable file mappings of one process, whose listing can have hundreds of MiB. */
struct mapping_reader {
	FILE *listing;
	char *line;
	size_t line_capacity;
};

bool mapping_reader_open(struct mapping_reader *reader, uint32_t pid, struct error *err);
void mapping_reader_close(struct mapping_reader *reader);
/* The path is valid until the next call. */
bool mapping_reader_next(struct mapping_reader *reader, struct mapping *mapping);
/* Opens the mapped file, even if it was renamed or deleted. Returns -1 with errno on failure. */
int mapping_open_file(uint32_t pid, const struct mapping *mapping);
