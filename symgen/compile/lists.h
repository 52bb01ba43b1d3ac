/* Turns a spec's lists into the lists of a profile. */
#pragma once

#include "symgen/compile/lvalue.h"

/*
 * Adds WANTED to PROFILE, which has room for it. MODULE's DWARF must be loaded. ERR names the
 * spec's line and the list.
 */
bool list_compile(const struct resolver *resolver, const struct module *module,
		  const struct spec *spec, const struct list_spec *wanted, struct profile *profile,
		  struct error *err);
