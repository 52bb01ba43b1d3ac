/*
 * Finding types and constants by name.
 *
 * The search widens only as far as it must: the units already in use, the units of a class's member
 * functions, every unit of the file, and then the libraries that the file needs. An error's code is
 * ENOPKG if one of those could not be searched.
 */
#pragma once

#include "symgen/dwarf/module.h"

struct type_finder;

/* It loads MODULE's DWARF if need be. What is found stays valid as long as MODULE and SET. */
struct type_finder *type_finder_create(struct module_set *set, struct module *module);
void type_finder_destroy(struct type_finder *finder);
DEFINE_SCOPED(type_finder, type_finder_destroy)

/* Makes searches start in the unit of DIE, which is usually the function being probed. */
void type_finder_prefer(struct type_finder *finder, Dwarf_Die *die);

/* The bare definition of the type NAME. */
bool type_finder_type(struct type_finder *finder, const char *name, Dwarf_Die *type,
		      struct error *err);
/* Replaces a bare *TYPE that is only declared by its definition. */
bool type_finder_define(struct type_finder *finder, Dwarf_Die *type, struct error *err);
/* The value of an enumerator, or of a static or constexpr constant. */
bool type_finder_constant(struct type_finder *finder, const char *name, int64_t *value,
			  struct error *err);

/* The first type or constant that was not found since type_finder_forget_missing. */
struct missing_name {
	struct module *module;
	const char *name; /* NULL if there is none */
	bool is_constant;
};

struct missing_name type_finder_missing(const struct type_finder *finder);
void type_finder_forget_missing(struct type_finder *finder);
