/*
 * Helpers for libdw's debugging information entries (DIEs).
 *
 * To the caller, a damaged entry looks like one that lacks the attribute. The damage is recorded in
 * its debug_sections, and module_set_check then rejects all results.
 */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "symgen/elf/debug_sections.h"

/* How far a walk may descend or follow references, which damaged data can make endless. */
#define DIE_MAX_DEPTH 200

/* CHILD is declared as a pointer to each child of PARENT in turn. */
#define DIE_FOR_EACH_CHILD(child, parent)                                                     \
	for (Dwarf_Die child##_storage, *(child) = die_first_child(parent, &child##_storage); \
	     (child); (child) = die_next_sibling(child))

struct debug_sections *die_sections(const Dwarf_Die *die);
/* WHAT is the part of DIE that could not be read, such as "the location of". */
void die_note_damage(Dwarf_Die *die, const char *what);

static inline Dwarf_Die *die_first_child(Dwarf_Die *parent, Dwarf_Die *child)
{
	int status = dwarf_child(parent, child);

	if (status < 0)
		die_note_damage(parent, "the children of");
	return status == 0 ? child : NULL;
}

static inline Dwarf_Die *die_next_sibling(Dwarf_Die *die)
{
	int status = dwarf_siblingof(die, die);

	if (status < 0)
		die_note_damage(die, "what follows");
	return status == 0 ? die : NULL;
}

/* Wrap dwarf_ranges, dwarf_haspc and dwarf_getsrclines. die_ranges returns 0 on an error. */
ptrdiff_t die_ranges(Dwarf_Die *die, ptrdiff_t next, Dwarf_Addr *base, Dwarf_Addr *start,
		     Dwarf_Addr *end);
bool die_has_vaddr(Dwarf_Die *die, uint64_t vaddr);
bool die_lines(Dwarf_Die *unit, Dwarf_Lines **lines, size_t *count);

/* A zeroed struct is an empty list. */
struct die_list {
	Dwarf_Die *items;
	size_t count;
};

bool die_list_contains(const struct die_list *list, const Dwarf_Die *die);
Dwarf_Die *die_list_find_named(const struct die_list *list, const char *name); /* or NULL */
/* Does nothing if DIE is there already. */
void die_list_add(struct die_list *list, const Dwarf_Die *die);
/* Adds the parameters of a function or an instance, `this` and those of a pack among them. */
void die_list_parameters(Dwarf_Die *function, struct die_list *list);
void die_list_release(struct die_list *list);

/* These see the attributes that a definition or an instance takes from its declaration. */
Dwarf_Attribute *die_attribute(Dwarf_Die *die, unsigned attribute, Dwarf_Attribute *found);
const char *die_name(Dwarf_Die *die); /* or NULL */
bool die_is_named(Dwarf_Die *die, const char *name);
/* The path of the source file that declares it, or NULL. */
const char *die_file(Dwarf_Die *die);
/* The mangled name, or "". */
const char *die_linkage_name(Dwarf_Die *die);
bool die_flag(Dwarf_Die *die, unsigned attribute);
uint64_t die_number(Dwarf_Die *die, unsigned attribute, uint64_t otherwise);
/* DW_AT_const_value, if it is an integer. Compilers write only negative ones as signed. */
bool die_constant(Dwarf_Die *die, int64_t *value);

/* What DIE's own ATTRIBUTE refers to. TARGET may be DIE. */
bool die_follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target);
/* The same for an ATTRIBUTE that has been looked up, and may be NULL. */
bool die_follow_attribute(Dwarf_Die *die, Dwarf_Attribute *attribute, Dwarf_Die *target);
/* The entry that DIE is an instance of, or else DIE itself. */
Dwarf_Die die_origin(Dwarf_Die *die);

/* The unit that holds DIE, and whether GCC compiled that by itself or at link time. */
Dwarf_Die die_unit(Dwarf_Die *die);
bool die_is_from_gcc(Dwarf_Die *die);
bool die_is_from_clang(Dwarf_Die *die);
bool die_is_from_gcc_without_lto(Dwarf_Die *die);
