/* Where a function's parameters are at the start of one of its instances. */
#pragma once

#include "schema/profile/profile.h"
#include "symgen/dwarf/code/convention.h"

/* Fills in ARGUMENT, except for the name. False unless the location is certain. */
bool location_find(const struct module *module, struct instance *instance,
		   const struct parameter_slice *slice, struct argument *argument);
