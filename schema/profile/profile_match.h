/* Holding a profile against its file, and its parts against those of another. */
#pragma once

#include "schema/elf/elf_file.h"
#include "schema/profile/profile.h"

/* Fails unless the build-id, the architecture, and each site's bytes and semaphore are the file's.
 */
bool profile_check_fit(const struct profile *profile, const struct elf_file *elf,
		       struct error *err);

/* Whether they capture the same. Labels and the order of their parts do not count. */
bool fields_are_equal(const struct field *a, const struct field *b);
bool probes_are_equal(const struct probe *a, const struct probe *b);
bool spans_are_equal(const struct probe_span *a, const struct probe_span *b);
