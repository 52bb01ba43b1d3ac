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

struct argument_use {
	const char *name;
	struct parameter_slice slice;
	bool is_float;
	bool is_required; /* by the field that has this use of it */
};

/* A zeroed struct has nothing. */
struct probe_arguments {
	struct arena *arena; /* the profile's */
	const struct module *module;
	/* Only one of these two has sites. */
	struct function function;
	struct usdt_probe usdt;
	/* One for each reference, so lowering the count forgets those of a field that failed. */
	struct argument_use *uses;
	size_t use_count;
};

/*
 * Finds the function or the USDT probe NAME. For a function, MODULE's DWARF must be loaded. ERR's
 * code is ENOENT if MODULE has no such thing.
 */
bool arguments_find(struct probe_arguments *arguments, struct arena *arena, struct module *module,
		    struct type_finder *types, const char *name, struct error *err);
void arguments_release(struct probe_arguments *arguments);

/* The place of the parameter or USDT argument NAME. */
bool arguments_lvalue(const struct probe_arguments *arguments, const char *name,
		      struct lvalue *lvalue, struct error *err);

/*
 * The reference to the scalar at LVALUE, or to its address. Its root must be known at some site,
 * and if IS_REQUIRED at every one.
 */
bool arguments_refer(struct probe_arguments *arguments, const struct lvalue *lvalue,
		     bool is_required, struct ref *ref, struct error *err);
/* Whether a field that is not optional starts from the root NAME. */
bool arguments_is_required(const struct probe_arguments *arguments, const char *name);

size_t arguments_site_count(const struct probe_arguments *arguments);
/* Fills in the site INDEX, with its location of each root. */
bool arguments_fill_site(const struct probe_arguments *arguments, size_t index, struct site *site,
			 struct error *err);
