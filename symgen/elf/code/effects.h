/* What an instruction changes of all that a probe can read: general registers and memory. */
#pragma once

#include "schema/elf/architecture.h"

struct effects {
	uint64_t changed_registers; /* a bit for each DWARF number */
	bool stores;
	/* Where, counted from the register as it was before. NULL if that may be anywhere. */
	const struct cpu_register *store_base;
	int64_t store_offset;
	unsigned store_bytes; /* at most */
};

/*
 * Each may claim more than the instruction does, but never less. False for one that it does not
 * know, and for any that does not always go on to the next.
 */
bool effects_of_x86(const struct architecture *architecture, const uint8_t *code, size_t code_bytes,
		    struct effects *effects);
bool effects_of_arm64(const struct architecture *architecture, const uint8_t *code,
		      size_t code_bytes, struct effects *effects);
