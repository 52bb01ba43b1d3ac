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
 * Whether control can reach one of the starts of CALL, at VADDRS, other than by making the call:
 * from within it, or by a way that merely joins there. CALL may be OUTER itself.
 */
bool inlined_entry_is_jumped_to(const struct module *module, Dwarf_Die *call, Dwarf_Die *outer,
				const struct number_list *vaddrs);
