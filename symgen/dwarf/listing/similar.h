/*
 * Finds names that are like a misspelled one. That takes seconds in a large binary, so it is done
 * only for an error that fails the profile.
 */
#pragma once

#include "schema/cli/nearest.h"
#include "symgen/dwarf/types/type_finder.h"

/* Suggests in ERR the types or constants that are like the one that TYPES failed to find. */
void similar_suggest_missing(const struct type_finder *types, struct error *err);
/* These add the names that resemble NEAREST->wrong to NEAREST. The first needs loaded DWARF. */
void similar_functions(struct module *module, struct nearest *nearest);
void similar_usdt_probes(const struct module *module, struct nearest *nearest);
