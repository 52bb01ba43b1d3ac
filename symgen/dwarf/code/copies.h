/*
 * Finds the copies of an inlined call that GCC makes when it unrolls a loop or threads a jump. The
 * call's DIE gives the start of only one copy. But each start has a row in the line table, with the
 * line and column of the function's declaration.
 */
#pragma once

#include "symgen/dwarf/code/instances.h"

/*
 * Adds the other copies of the instances of one function. Then it removes the bodies that were
 * split off and inlined again, which were needed only to tell their line rows from those of calls.
 */
void copies_add(struct instance_list *list);
