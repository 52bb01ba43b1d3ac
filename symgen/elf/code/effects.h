/* Which general registers and which memory an instruction changes. Probes read nothing else. */
#pragma once

#include "schema/elf/architecture.h"

struct effects {
	uint64_t changed_registers; /* a bit for each DWARF number */
	bool stores;
	/* The store's address, relative to the register's earlier value. NULL if it is unknown. */
	const struct cpu_register *store_base;
	int64_t store_offset;
	unsigned store_bytes; /* at most */
};

/*
 * Both may overstate the effects, but never understate them. They return false for an unknown
 * instruction, and for one that does not always continue with the next.
 */
bool effects_of_x86(const struct architecture *architecture, const uint8_t *code, size_t code_bytes,
		    struct effects *effects);
bool effects_of_arm64(const struct architecture *architecture, const uint8_t *code,
		      size_t code_bytes, struct effects *effects);
