/*
 * The arguments of one probe: the scalars that its references start from.
 *
 * A scalar parameter is a root under its own name. A part of a struct that is passed by value is
 * the root "parameter@offset", and a parameter's address is "&parameter".
 */
#pragma once

#include "symgen/compile/lvalue.h"
#include "symgen/compile/usdt.h"
#include "symgen/dwarf/code/function.h"
#include "symgen/dwarf/code/location.h"

/* Enough to tell that a site is where the profile means it to be. */
#define SITE_BYTES 4

struct root {
	const char *name;
	struct parameter_part part;
	bool is_float;
	bool is_required; /* by the field that has this use of it */
};

/* A zeroed struct has nothing. */
struct roots {
	struct arena *arena; /* the profile's */
	const struct module *module;
	/* Only one of these two has sites. */
	struct function function;
	struct usdt_probe usdt;
	/* One for each reference, so lowering the count forgets those of a field that failed. */
	struct root *uses;
	size_t use_count;
};

/*
 * Finds the function or the USDT probe NAME. For a function, MODULE's DWARF must be loaded. ERR's
 * code is ENOENT if MODULE has no such thing.
 */
bool roots_find(struct roots *roots, struct arena *arena, struct module *module,
		struct type_finder *types, const char *name, struct error *err);
void roots_release(struct roots *roots);

/* The place of the parameter or USDT argument NAME. */
bool roots_start(const struct roots *roots, const char *name, struct place *place,
		 struct error *err);

/*
 * The reference to the scalar at PLACE, or to its address. Its root must be known at some site,
 * and if IS_REQUIRED at every one.
 */
bool roots_refer(struct roots *roots, const struct place *place, bool is_required, struct ref *ref,
		 struct error *err);
/* Whether a field that is not optional starts from the root NAME. */
bool roots_is_required(const struct roots *roots, const char *name);

size_t roots_site_count(const struct roots *roots);
/* Fills in the site INDEX, with its location of each root. */
bool roots_site(const struct roots *roots, size_t index, struct site *site, struct error *err);
