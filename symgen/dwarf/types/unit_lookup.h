/* Looking a qualified name up in one unit, and in the units that dwz split off from it. */
#pragma once

#include "schema/base/hash_map.h"
#include "symgen/dwarf/name.h"

enum lookup_target {
	WANTED_DEFINITION, /* of a struct, a class, a union or an enum */
	WANTED_TYPE,	   /* the same, or a typedef or a base type */
	WANTED_CONSTANT,
};

/* An index of the scopes searched so far, which makes later lookups quick. Start with it zeroed. */
struct outlines {
	struct hash_map by_scope;
};

void outlines_release(struct outlines *outlines);

/*
 * OUTLINES may be NULL, for a unit that is not worth indexing. SEARCHED holds the units that were
 * already searched for this name, which are skipped: after dwz, many units import the same ones.
 */
bool unit_lookup(struct outlines *outlines, struct hash_map *searched, Dwarf_Die *unit,
		 const struct qualified_name *name, enum lookup_target wanted, Dwarf_Die *found);

/* Whether what was found in two units has one value, or one size and the same members. */
bool unit_lookup_results_agree(Dwarf_Die *a, Dwarf_Die *b);
