/*
 * Pieces of inlined calls that begin elsewhere.
 *
 * GCC may inline a call, and then split the caller in the middle of it, as at a failed assertion.
 * Both halves then describe the call, and only the first has its start.
 */
#pragma once

#include "symgen/dwarf/code/instances.h"

/* A function around a DIE, inlined or not, with those around it. */
struct holder {
	Dwarf_Die *die;
	bool is_split_off;
	struct holder *next; /* outwards; or NULL */
};

/* Notes in INSTANCE, which is inlined, the way that leads to it from each of its HOLDERS. */
void fragments_note_holders(struct instance *instance, const struct holder *holders);

/* LIST has the instances of one function. */
void fragments_remove(struct instance_list *list);
