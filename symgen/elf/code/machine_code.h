/* Reads and decodes the instructions of a binary. */
#pragma once

#include "symgen/elf/binary.h"
#include "symgen/elf/code/effects.h"
#include "symgen/elf/code/instruction.h"

bool machine_code_read(const struct binary *binary, uint64_t vaddr,
		       struct instruction *instruction);
/* False if the instruction is unknown, or does not always continue with the next. */
bool machine_code_effects(const struct binary *binary, uint64_t vaddr, struct effects *effects);

/* The cheapest place for a probe that sees the registers and the stack as they are at VADDR. */
uint64_t machine_code_probe_vaddr(const struct binary *binary, uint64_t vaddr);

/* Whether the code from START to END has a direct call of TARGET_VADDR, or a jump to it. */
bool machine_code_branches_to(const struct binary *binary, uint64_t start, uint64_t end,
			      uint64_t target_vaddr);
