/*
 * An ELF image in memory with just the debug sections that symgen reads, none of them compressed.
 *
 * Left to itself, libdw inflates every section, one after another and with zlib.
 */
#pragma once

#include "schema/elf/elf_file.h"

struct debug_image {
	Elf *elf;
	char *bytes;
	size_t size_bytes;
	char damage[96]; /* the first thing in it that could not be read, or "" */
};

struct debug_image *debug_image_create(const struct elf_file *file, struct error *err);
void debug_image_destroy(struct debug_image *image);
DEFINE_SCOPED(debug_image, debug_image_destroy)

/* The image whose `elf` is ELF. */
struct debug_image *debug_image_of(Elf *elf);

/* NULL if the image has no such section. */
const Elf_Data *debug_image_section(const struct debug_image *image, const char *name);

bool debug_sections_exist(const struct elf_file *file);
