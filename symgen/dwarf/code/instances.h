/*
 * The places in a unit where calls of a function begin.
 *
 * A compiler may keep a function whole, clone it for some callers, inline it in others, and split
 * its body off from its first test. Each call passes exactly one instance.
 */
#pragma once

#include "symgen/dwarf/module.h"
#include "symgen/dwarf/name.h"

/* GCC splits functions early, when only small ones have been inlined, so few levels matter. */
#define INSTANCE_MAX_HOLDERS 6

struct instance_holder {
	uint64_t calls_hash; /* of the chain of inlined calls from this function to the instance */
	bool is_split_off;
};

struct instance {
	Dwarf_Die die;	 /* a subprogram, or an inlined subroutine */
	Dwarf_Die outer; /* the subprogram whose code holds it */
	uint64_t vaddr;
	uint64_t view;		     /* GCC's location view: which statement at that address */
	const struct symbol *symbol; /* NULL if it is inlined */
	bool is_unmarked;	     /* inlined, and the debug data does not mark its start */
	bool is_inferred;	     /* unmarked, and its start was found from the code */
	bool is_uncertain;	     /* its start could not be determined */
	bool is_copy;		     /* a further copy of the call that the DIE describes */
	bool is_split_body;	     /* not a call; only copies_add() sees these */
	/* The functions that it is inlined in, innermost first. */
	struct instance_holder holders[INSTANCE_MAX_HOLDERS];
	bool is_fragment;
	/* A thunk borrows the function's DIE, and its `this` points to a base class. */
	bool is_thunk;
	uint64_t base_offset_bytes; /* 0 if it is not fixed */
};

/* A zeroed struct is an empty list. */
struct instance_list {
	struct instance *items;
	size_t count;
};

/* Adds UNIT's instances of every function called NAME, whatever its parameters. */
void instances_find(const struct module *module, Dwarf_Die *unit, const struct qualified_name *name,
		    struct instance_list *list);
void instance_list_release(struct instance_list *list);
/* Whether an instance begins in the SIZE_BYTES from VADDR on. */
bool instance_list_any_within(const struct instance_list *list, uint64_t vaddr,
			      uint64_t size_bytes);
/*
 * GCC may inline a call, and then split the caller in the middle of it, as at a failed assertion.
 * Both halves then describe the call, but only the first has its start. This removes the second
 * halves from LIST, which has the instances of one function.
 */
void instances_remove_fragments(struct instance_list *list);

/* Whether a walk may enter DIE at DEPTH. If not, calls could be missed, so it notes damage. */
bool instances_check_depth(Dwarf_Die *die, int depth);

/* Classes are most of a unit, but only a function's local classes contain their methods' code. */
bool instances_may_lie_in(Dwarf_Die *die, bool is_in_function);

/* Whether calls begin at SYMBOL. False for .cold and .part pieces, and for deleting destructors. */
bool instance_symbol_is_entry(const struct symbol *symbol);
bool instance_is_optimized_by_clang(Dwarf_Die *subprogram);
