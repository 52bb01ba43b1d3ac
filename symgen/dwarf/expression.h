/* DWARF location expressions, as far as a profile can express them. */
#pragma once

#include "schema/profile/profile.h"
#include "symgen/dwarf/location_list.h"
#include "symgen/elf/binary.h"

/*
 * A number that is known at a site. It starts as a register, or as 0 if there is none. Each offset
 * but the last is added and a pointer is loaded from there; then the last is added.
 */
struct location_term {
	const struct cpu_register *base;
	size_t loads;
	int64_t offsets[REF_MAX_OFFSETS];
};

/* Where some bytes of a variable are. */
struct storage {
	bool in_memory;	     /* `term` is their address; otherwise it is their value */
	unsigned skip_bytes; /* if not in memory: their offset from the value's low byte */
	struct location_term term;
};

/* What an expression may refer to. */
struct expression_frame {
	const struct architecture *architecture;
	const struct binary *binary;
	uint64_t probe_vaddr; /* what the program counter holds, less the load address */
	bool is_at_entry;     /* registers still hold what the caller put there */
	bool has_call_frame, has_base;
	struct location_term call_frame; /* the stack pointer before the call */
	struct location_term base;
};

/*
 * Finds SIZE_BYTES bytes, from OFFSET_BYTES into the variable that EXPRESSION locates.
 * A size of 0 asks for the variable whole. False if that cannot be expressed.
 */
bool expression_locate(const struct expression_frame *frame, const struct expression *expression,
		       uint64_t offset_bytes, unsigned size_bytes, struct storage *storage);

/* Moves STORAGE on by OFFSET_BYTES. False if SIZE_BYTES from there do not fit in its register. */
bool storage_advance(struct storage *storage, uint64_t offset_bytes, unsigned size_bytes);

bool expression_is_constant(const struct expression *expression);
