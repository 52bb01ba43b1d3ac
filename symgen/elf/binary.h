/* A program or library as the loader sees it: its segments and what its dynamic section says. */
#pragma once

#include "schema/elf/shared_libraries.h"

struct binary {
	struct elf_file *file;
	char *name; /* its soname, or else its file name with links followed */
	struct dynamic_section dynamic;
};

/* Accepts only a file with code and a build-id. Takes ownership of OPENED even on failure. */
struct binary *binary_adopt(struct elf_file *opened, struct error *err);
void binary_close(struct binary *binary);
DEFINE_SCOPED(binary, binary_close)

/* False for 0, which is where linkers move the debug data of code that they discard. */
bool binary_is_code(const struct binary *binary, uint64_t vaddr);
/* Whether VADDR is in a segment that is never written. False for 0 as well. */
bool binary_is_read_only(const struct binary *binary, uint64_t vaddr);
