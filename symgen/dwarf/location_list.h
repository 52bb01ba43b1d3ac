/*
 * Decodes location attributes: one expression, or a list of them by address.
 *
 * libdw stops at an unknown operation, and which ones it knows depends on its version. Here an
 * unknown operation becomes the last one of its expression, and the rest of the list is still read.
 */
#pragma once

#include "schema/base/cursor.h"
#include "symgen/dwarf/die.h"

/*
 * Operands are as in libdw, but for a block: `number` is its length and `number2` its address.
 * A zeroed struct is empty.
 */
struct expression {
	Dwarf_Op *operations;
	size_t count;
};

void expression_release(struct expression *expression);
/* False unless DIE's own ATTRIBUTE is a single expression. */
bool expression_of(Dwarf_Die *die, unsigned attribute, struct expression *expression);

struct location_list {
	/* The current entry. A single expression is one entry, for all addresses. */
	uint64_t start_vaddr, end_vaddr;
	struct expression expression;
	bool is_single;

	Dwarf_Die die;
	struct cursor bytes; /* has failed once the list has ended */
	uint64_t base_vaddr;
	Dwarf_Half version;
	uint8_t address_bytes, offset_bytes;
};

/* LIST is zeroed, or has been used. False if DIE has no DW_AT_location. */
bool location_list_open(struct location_list *list, Dwarf_Die *die);
/* False at the end. Damage ends the list too, and is noted with die_note_damage. */
bool location_list_next(struct location_list *list);
void location_list_release(struct location_list *list);
