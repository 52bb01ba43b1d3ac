/* The files whose code a running process has mapped. */
#pragma once

#include "schema/base/buffer.h"

struct mapping {
	uint64_t start, end, file_offset;
	uint64_t device, inode;
	const char *path; /* as it was when it was mapped; may end in " (deleted)" */
};

/* Walks the executable file mappings of one process. */
struct mapping_reader {
	struct buffer text;
	size_t position;
};

bool mapping_reader_open(struct mapping_reader *reader, uint32_t pid, struct error *err);
void mapping_reader_close(struct mapping_reader *reader);
bool mapping_reader_next(struct mapping_reader *reader, struct mapping *mapping);
/* Opens the very file that is mapped, whatever has become of its path; or -1 with errno. */
int mapping_open_file(uint32_t pid, const struct mapping *mapping);
