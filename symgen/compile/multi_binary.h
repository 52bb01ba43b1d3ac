/*
 * Multi-binary specs: a user's specs without a marker, in a run on several binaries. Each probe
 * goes to the binaries that have its function, so a missing probe shows only at the end of the run.
 */
#pragma once

#include "symgen/compile/spec/spec.h"
#include "symgen/dwarf/module.h"

/* Whether SPEC would be a multi-binary spec if there were several binaries. */
bool multi_binary_applies_to(const struct spec *spec);
bool multi_binary_is_on(const struct spec_set *specs);
/* Whether a multi-binary spec probes a function, which only debug data can locate. */
bool multi_binary_needs_dwarf(const struct spec_set *specs);

/*
 * PLACED names the probes whose functions some binary has. Fails if it lacks a required probe, or
 * all the probes of a spec. The error then suggests names from the FILE_COUNT FILES.
 */
bool multi_binary_check_probes(const struct spec_set *specs, const struct name_list *placed,
			       struct module_set *modules, const struct known_file *const *files,
			       size_t file_count, struct error *err);
/* Fails if the probes of a span were placed, but none of the PROFILES has them all. */
bool multi_binary_check_spans(const struct spec_set *specs, const struct name_list *placed,
			      const struct profile_list *profiles, struct error *err);
