/* Finding the libraries that were built and shipped together with a binary. */
#pragma once

#include "symgen/elf/known_files.h"

/*
 * Opens the library NAME that BINARY needs, or returns NULL. One of the same origin comes first.
 * Then it is sought beside BINARY and in the root that BINARY lies in, never outside: the host's
 * library of that name may be another build. Failing that it is the pool's one file of that name;
 * *IS_ASSUMED then says that just one of the two is from a package or a process.
 */
struct binary *library_find(const struct binary *binary, const char *name,
			    const struct known_files *known, bool *is_assumed, struct error *err);
