/*
 * Finding the file that holds a binary's DWARF.
 *
 * The pool's files come first. Then each of its folders is searched, and its usr/lib/debug, so that
 * an unpacked package will do. The server comes last.
 * Whatever is found must have the build-id that was asked for.
 */
#pragma once

#include "symgen/elf/known_files.h"

/* The separate debug file of BINARY, by its build-id or by its .gnu_debuglink. */
struct elf_file *debug_file_find(const struct elf_file *binary, struct known_files *known,
				 struct error *err);

/* The file that dwz made of what DEBUG shares with others. DEBUG knows it as NAME and BUILD_ID. */
struct elf_file *debug_file_find_alternate(const struct elf_file *debug, const char *name,
					   const char *build_id, struct known_files *known,
					   struct error *err);
