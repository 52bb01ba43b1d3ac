/*
 * The arguments of one probe: the scalars that its references start from.
 *
 * A scalar parameter is a root under its own name. A part of a struct that is passed by value is
 * the root "parameter@offset", and a parameter's address is "&parameter".
 */
#pragma once

#include "symgen/compile/place.h"
#include "symgen/dwarf/function.h"
#include "symgen/dwarf/location.h"

struct root {
	const char *name;
	struct parameter_part part;
};

/* Fill in the first three members and zero the rest. */
struct roots {
	struct arena *arena; /* the profile's */
	const struct module *module;
	const struct function *function;
	/* One for each reference, so lowering the count forgets those of a field that failed. */
	struct root *uses;
	size_t use_count;
};

void roots_release(struct roots *roots);

/*
 * The reference to the scalar at PLACE, or to its address. Its root must be known at some site,
 * and if IS_REQUIRED at every one.
 */
bool roots_refer(struct roots *roots, const struct place *place, bool is_required, struct ref *ref,
		 struct error *err);

/* Gives SITE the location that INSTANCE has for each root. */
void roots_locate(const struct roots *roots, struct instance *instance, struct site *site);
