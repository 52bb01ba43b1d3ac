/*
 * Searching all of a binary for the names that a wrong one may have been meant for. That takes
 * seconds in a large one, so it is only for a failure that ends its profile.
 */
#pragma once

#include "schema/cli/nearest.h"
#include "symgen/dwarf/module.h"

/* Each offers NEAREST those that are like its wrong name. They need MODULE's DWARF loaded. */
void similar_functions(struct module *module, struct nearest *nearest);
void similar_types(struct module *module, struct nearest *nearest);
/* Enumerators, and the constants of classes and namespaces. */
void similar_constants(struct module *module, struct nearest *nearest);

/* This needs no debug data. */
void similar_usdt_probes(const struct module *module, struct nearest *nearest);
