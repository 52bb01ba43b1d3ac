/*
 * Specs that roam: a user's that have no marker, in a run of several binaries. Each probe goes to
 * the binaries that have its function, so only the whole run can tell that one is missing.
 */
#pragma once

#include "symgen/cmd/generate.h"

/* Whether SPEC would roam if there were several binaries. */
bool roaming_suits(const struct spec *spec);
bool roaming_is_on(const struct spec_set *specs);
/* Whether a spec that roams has a probe that only debug data can find. */
bool roaming_needs_dwarf(const struct spec_set *specs);

/*
 * Fails if a required probe is not among the PLACED, if a spec has none there, or if a span that
 * has placed probes is in none of the PROFILES.
 */
bool roaming_check(struct batch *batch, struct module_set *modules, const struct name_list *placed,
		   const struct profile_list *profiles, struct error *err);
