/* Where an inlined call begins, if the debug data gives only the instructions that belong to it. */
#pragma once

#include "symgen/dwarf/module.h"

/*
 * Finds the entry of the inlined CALL: the instruction that runs first, and once per call. OUTER is
 * the subprogram that contains CALL. Returns false if the entry is ambiguous.
 */
bool inlined_entry_find(const struct module *module, Dwarf_Die *call, Dwarf_Die *outer,
			uint64_t *vaddr);

/*
 * Whether a probe at one of VADDRS, the entries of CALL, could fire when no call begins. That
 * happens if CALL loops back to its entry, or if an unrelated path joins there. CALL may be OUTER.
 */
bool inlined_entry_is_jumped_to(const struct module *module, Dwarf_Die *call, Dwarf_Die *outer,
				const struct number_list *vaddrs);
