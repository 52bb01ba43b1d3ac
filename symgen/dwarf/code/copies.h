/*
 * Copies of an inlined call, as GCC makes when it unrolls a loop or threads a jump.
 *
 * The call's DIE gives the start of only one. But each start has a row in the line table, at the
 * place where the function is declared.
 */
#pragma once

#include "symgen/dwarf/code/instances.h"

/*
 * Adds the further copies of the instances of one function. Then it removes the bodies that were
 * split off and inlined again, which it needs only to tell their rows from those of calls.
 */
void copies_add(struct instance_list *list);
