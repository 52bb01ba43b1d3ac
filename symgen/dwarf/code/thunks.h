/*
 * Thunks: the entry points of a virtual function for calls through a secondary base class. Most
 * adjust `this` and jump to the function. But GCC can inline the function into its thunk without
 * any debug data for it. A probe would miss those calls unless the thunk gets a site too.
 */
#pragma once

#include "symgen/dwarf/code/instances.h"

/* Adds to LIST, the instances of one function, each thunk that has the function inlined. */
bool thunks_add(const struct module *module, struct instance_list *list, struct error *err);

/* With -Os, constructor or destructor variants can jump to one body. Keeps only that body. */
void thunks_remove_forms(const struct module *module, struct instance_list *list);
