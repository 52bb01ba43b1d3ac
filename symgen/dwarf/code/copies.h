/*
 * Finds the copies of an inlined call that GCC makes when it unrolls a loop or threads a jump. The
 * call's DIE gives the start of only one copy. But each start has a row in the line table, with the
 * line and column of the function's declaration.
 */
#pragma once

#include "symgen/dwarf/code/instances.h"

/*
 * Adds the copies of the inlined calls in LIST, which has the instances of one function. Then
 * removes the instances with `is_split_body`. Those are not calls, and are listed only so that
 * their line rows are not mistaken for copies.
 */
void copies_add(struct instance_list *list);
