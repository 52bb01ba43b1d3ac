/*
 * Finds the file with a binary's DWARF, which must have the right build-id. The order is: the known
 * files; each debug folder and its usr/lib/debug, as in an unpacked package; then debuginfod.
 */
#pragma once

#include "symgen/elf/known_files.h"

/* The separate debug file of BINARY, by its build-id or by its .gnu_debuglink. */
struct elf_file *debug_file_find(const struct elf_file *binary, struct known_files *known,
				 struct error *err);

/*
 * The dwz file with the DWARF that DEBUG shares with others. DEBUG's link gives NAME and BUILD_ID.
 */
struct elf_file *debug_file_find_alternate(const struct elf_file *debug, const char *name,
					   const char *build_id, struct known_files *known,
					   struct error *err);
