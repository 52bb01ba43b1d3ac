/* Compares a profile with its ELF file, and the fields, probes and spans of two profiles. */
#pragma once

#include "schema/elf/elf_file.h"
#include "schema/profile/profile.h"

/* Fails unless the build-id, the architecture, and each site's bytes and semaphore match ELF. */
bool profile_check_fit(const struct profile *profile, const struct elf_file *elf,
		       struct error *err);

/* Whether both capture the same data. Descriptive text and the order of elements are ignored. */
bool fields_are_equal(const struct field *a, const struct field *b);
bool probes_are_equal(const struct probe *a, const struct probe *b);
bool spans_are_equal(const struct probe_span *a, const struct probe_span *b);
bool polled_lists_are_equal(const struct polled_list *a, const struct polled_list *b);
