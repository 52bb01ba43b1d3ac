/* The offsets of the members and bases of a struct, a class or a union. */
#pragma once

#include "symgen/dwarf/types/type_finder.h"

/* A data member or a base class. */
struct layout_member {
	Dwarf_Die type; /* without typedefs and qualifiers */
	uint64_t offset_bits;
	unsigned field_bits; /* of a bit field; else 0 */
};

enum lookup_result {
	LOOKUP_FOUND,
	LOOKUP_ABSENT,
	LOOKUP_FAILED, /* it may exist, but its offset cannot be determined */
};

/* RECORD must be a definition, not a declaration. */

/* The member NAME, also in an anonymous member or a base. Sets ERR unless it is found. */
enum lookup_result layout_find_member(struct type_finder *types, Dwarf_Die *record,
				      const char *name, struct layout_member *member,
				      struct error *err);
/* Finds BASE among the direct and indirect bases of RECORD. Sets ERR only for LOOKUP_FAILED. */
enum lookup_result layout_find_base(struct type_finder *types, Dwarf_Die *record, Dwarf_Die *base,
				    struct layout_member *found, struct error *err);
/* Adds the named data members, those of anonymous members and of bases too; each name once. */
void layout_list_members(struct type_finder *types, Dwarf_Die *record, struct die_list *members);
/* The one member or base that holds data, if RECORD is a mere wrapper around it. */
bool layout_only_member(Dwarf_Die *record, struct layout_member *only);
/* Whether RECORD holds only aligned integers and pointers, and is copied as C would copy it. */
bool layout_is_plain(Dwarf_Die *record);

/* A multiple of the alignment of TYPE, which is any bare type, even a packed one. */
uint64_t layout_alignment_bound(Dwarf_Die *type);
