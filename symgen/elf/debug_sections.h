/*
 * An in-memory ELF file with just the debug sections that symgen reads, all uncompressed. libdw
 * itself would inflate every section, one after another and with zlib.
 */
#pragma once

#include "schema/elf/elf_file.h"

struct debug_sections {
	Elf *elf;
	char *bytes;
	size_t size_bytes;
	char damage[96]; /* the first thing in it that could not be read, or "" */
};

struct debug_sections *debug_sections_create(const struct elf_file *file, struct error *err);
void debug_sections_destroy(struct debug_sections *sections);
DEFINE_SCOPED(debug_sections, debug_sections_destroy)

/* The struct whose member `elf` is ELF. */
struct debug_sections *debug_sections_of(Elf *elf);

/* NULL if there is no such section. */
const Elf_Data *debug_sections_find(const struct debug_sections *sections, const char *name);

bool debug_sections_exist(const struct elf_file *file);
