/* Rules out compilation units, which is far quicker than searching each one for each function. */
#pragma once

#include "symgen/dwarf/module.h"

/* Fills the empty UNITS with those that may hold code of the function NAME, inlined or not. */
void unit_filter_by_function(struct module *module, const struct qualified_name *name,
			     struct die_list *units);
