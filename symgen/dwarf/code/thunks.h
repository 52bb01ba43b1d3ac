/*
 * Thunks: the entries of a virtual function for callers that hold a second base class.
 *
 * Most adjust `this` and jump to the function. But GCC can inline the function in its thunk, and
 * writes no debug data of that, so those calls pass none of the instances that DWARF knows.
 */
#pragma once

#include "symgen/dwarf/code/instances.h"

/* Adds to the instances of one function each of its thunks that holds a copy of it. */
bool thunks_add(const struct module *module, struct instance_list *list, struct error *err);

/* With -Os, the forms of a constructor or destructor can all jump to one body. That alone is kept.
 */
void thunks_remove_forms(const struct module *module, struct instance_list *list);
