/* Where an inlined call begins, if the debug data gives only the instructions that belong to it. */
#pragma once

#include "symgen/dwarf/module.h"

/*
 * Finds the instruction of CALL that runs once each time, before its others. OUTER is the
 * subprogram that holds it. False if the code leaves any doubt.
 */
bool inlined_entry_find(const struct module *module, Dwarf_Die *call, Dwarf_Die *outer,
			uint64_t *vaddr);

/*
 * Whether control can reach a start of CALL, at one of VADDRS, without making the call: by a jump
 * from within the call, or on a path that only joins there. CALL may be OUTER itself.
 */
bool inlined_entry_is_jumped_to(const struct module *module, Dwarf_Die *call, Dwarf_Die *outer,
				const struct number_list *vaddrs);
