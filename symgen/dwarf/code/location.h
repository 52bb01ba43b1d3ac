/* Where a function's parameters are at the start of one of its instances. */
#pragma once

#include "schema/profile/profile.h"
#include "symgen/dwarf/code/instances.h"

/* Some bytes of a parameter. */
struct parameter_part {
	const char *parameter;
	uint64_t offset_bytes;
	unsigned size_bytes; /* at most 8; or 0 for the parameter's address */
};

/* Fills in all of ARGUMENT but its name. False unless the place is certain. */
bool location_find(const struct module *module, struct instance *instance,
		   const struct parameter_part *part, struct argument *argument);
