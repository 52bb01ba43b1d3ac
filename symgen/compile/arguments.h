/*
 * The arguments of one probe: the scalars that its references start from.
 *
 * A scalar parameter is an argument under its own name. A slice of a struct that is passed by value
 * is the argument "parameter@offset", and a parameter's address is "&parameter".
 */
#pragma once

#include "symgen/compile/lvalue.h"
#include "symgen/compile/usdt.h"
#include "symgen/dwarf/code/function.h"
#include "symgen/dwarf/code/location.h"

/* How many instruction bytes a site records, so that the tracer can verify it against the file. */
#define SITE_BYTES 4

struct argument_use {
	const char *name;
	struct parameter_slice slice;
	bool is_float;
	bool is_required; /* the field that uses it is not optional */
};

/* A zeroed struct is empty. */
struct probe_arguments {
	struct arena *arena; /* owned by the profile */
	const struct module *module;
	/* Only one of these two has sites. */
	struct function function;
	struct usdt_probe usdt;
	/* One for each reference. Lowering the count drops the uses of a field that failed. */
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

/* The lvalue of the parameter or USDT argument NAME. */
bool arguments_lvalue(const struct probe_arguments *arguments, const char *name,
		      struct lvalue *lvalue, struct error *err);

/*
 * Fills REF with a reference to the scalar at LVALUE, or to its address. Fails unless the base
 * argument has a location at one site at least, or with IS_REQUIRED at every site.
 */
bool arguments_refer(struct probe_arguments *arguments, const struct lvalue *lvalue,
		     bool is_required, struct ref *ref, struct error *err);
/* Whether a required field starts from the argument NAME. */
bool arguments_is_required(const struct probe_arguments *arguments, const char *name);

size_t arguments_site_count(const struct probe_arguments *arguments);
/* Fills in the site INDEX, with the location of each argument there. */
bool arguments_fill_site(const struct probe_arguments *arguments, size_t index, struct site *site,
			 struct error *err);
