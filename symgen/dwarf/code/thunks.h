/*
 * Thunks: the entries of a virtual function for callers that hold a second base class.
 *
 * Most adjust `this` and jump to the function. But GCC can inline the function in its thunk, and
 * writes no debug data of that, so those calls pass none of the instances that DWARF knows.
 */
#pragma once

#include "symgen/dwarf/code/instances.h"

/* Adds to LIST, the instances of one function, each thunk that has the function inlined. */
bool thunks_add(const struct module *module, struct instance_list *list, struct error *err);

/* With -Os, the variants of a constructor or destructor can jump to one body. Keeps only that. */
void thunks_remove_forms(const struct module *module, struct instance_list *list);
