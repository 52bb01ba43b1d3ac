/* Inflates a file's compressed sections, on as many processors as there are. */
#pragma once

#include "schema/elf/elf_file.h"

/* The values of ch_type in ELF's compression header. */
#define COMPRESSED_BY_ZLIB 1
#define COMPRESSED_BY_ZSTD 2

struct packed_section {
	const char *name;
	uint32_t method; /* 0 for an uncompressed section, which is skipped */
	uint64_t file_offset, file_bytes;
	char *destination;
	uint64_t size_bytes;
};

/* Reorders SECTIONS. */
bool inflate_sections(const struct elf_file *file, struct packed_section *sections, size_t count,
		      struct error *err);
