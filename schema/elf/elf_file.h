/* An open ELF file, and the queries on it that both symgen and the tracer need. */
#pragma once

#include <gelf.h>

#include "schema/base/error.h"
#include "schema/base/scoped.h"
#include "schema/elf/architecture.h"

#define BUILD_ID_MAX_BYTES 64
/* A larger section or segment of notes is not searched for the build-id. */
#define MAX_BUILD_ID_NOTES_BYTES (64 << 10)

struct elf_file {
	char *path; /* for messages */
	int fd;
	Elf *elf;
	uint64_t size_bytes;
	const struct architecture *architecture;
	char build_id[2 * BUILD_ID_MAX_BYTES + 1]; /* in lower-case hex; empty if there is none */
};

/* Accepts only a regular file with 64-bit little-endian ELF of a known architecture. */
struct elf_file *elf_file_open(const char *path, struct error *err);
/* The same for a descriptor. Takes ownership of FD even on failure. */
struct elf_file *elf_file_adopt(int fd, const char *path, struct error *err);
void elf_file_close(struct elf_file *file);
DEFINE_SCOPED(elf_file, elf_file_close)

/* NULL if there is none. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);
/* The section's contents. Also NULL if they are not in the file, as in a debug file. */
Elf_Data *elf_file_section_data(const struct elf_file *file, const char *name, GElf_Shdr *header);
/* Whether the file is long enough to hold this range. */
bool elf_file_has_range(const struct elf_file *file, uint64_t file_offset, uint64_t size_bytes);

/* Whether all LENGTH bytes are in a segment that is loaded as code. */
bool elf_file_is_code(const struct elf_file *file, uint64_t file_offset, size_t length);
bool elf_file_read(const struct elf_file *file, uint64_t file_offset, void *bytes, size_t length);

/* Finds the loaded segment whose bytes in the file hold VADDR. */
bool elf_file_segment(const struct elf_file *file, uint64_t vaddr, GElf_Phdr *segment);
/* Reads up to LENGTH bytes, stopping at the end of the segment. Returns how many it read. */
size_t elf_file_read_vaddr(const struct elf_file *file, uint64_t vaddr, void *bytes, size_t length);

/* Converts TEXT to lower case. False unless it is a whole build-id in hexadecimal. */
bool build_id_normalize(char *text);
