/* Finding the libraries that were built and shipped together with a binary. */
#pragma once

#include "symgen/elf/known_files.h"

/*
 * Opens the library NAME that BINARY needs, or returns NULL. It tries, in order:
 * 1. A known file from the same process, image or package version as BINARY.
 * 2. BINARY's folder and root file system, but not the host's libraries, which may be other builds.
 * 3. The only known file of that name. This sets *IS_ASSUMED if just one of the two has an origin.
 */
struct binary *library_find(const struct binary *binary, const char *name,
			    const struct known_files *known, bool *is_assumed, struct error *err);
