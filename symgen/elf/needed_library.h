/* Finding the libraries that were built and shipped together with a binary. */
#pragma once

#include "symgen/elf/known_files.h"

/*
 * Opens the library NAME that BINARY needs, or returns NULL. A known file of the same origin comes
 * first. Next are BINARY's folder and the root that it is in, but nothing outside: the host's
 * library may be another build. Last is the only known file of that name. *IS_ASSUMED is then set
 * if just one of the two files has an origin, so that they cannot be compared.
 */
struct binary *library_find(const struct binary *binary, const char *name,
			    const struct known_files *known, bool *is_assumed, struct error *err);
