/* The texts by which a stripped file is known to hold a spec's functions. */
#pragma once

#include "schema/elf/elf_file.h"

/* Ceph's .rodata has a few MiB, but that of a sparse file could take hours to search. */
#define MARKERS_MAX_SEARCHED_BYTES (256 << 20)

/* A file matches if it contains any one of the texts. No text is empty. */
struct markers {
	const char *const *texts;
	size_t count;
};

enum marker_result {
	MARKER_ABSENT,
	MARKER_FOUND,
	MARKER_UNKNOWN, /* the file could not be examined, so it may hold anything */
};

/*
 * Searches FILE's .rodata or, if no section has that name, all that it loads read-only.
 * ERR is set only for MARKER_UNKNOWN. It says why, and leaves naming the file to the caller.
 */
enum marker_result markers_search(const struct markers *markers, const struct elf_file *file,
				  struct error *err);

/* False also if the section is absent or cannot be read. */
bool markers_section_contains(const struct elf_file *file, const char *section, const char *text);
