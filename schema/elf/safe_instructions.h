/*
 * The instructions on which a uprobe may be placed.
 *
 * A breakpoint replaces the instruction, and the kernel then emulates it or single-steps a copy.
 * Some kernels silently get some instructions wrong. So this lists what all supported kernels get
 * right, and everything else is refused. doc/dev/profile-format.md has the classes, and the reason
 * for each omission. tests/vm/test_sites.py tries every class.
 */
#pragma once

#include "schema/elf/architecture.h"

enum instruction_class {
	INSTRUCTION_UNSAFE,
	INSTRUCTION_CUT_SHORT, /* too few of its bytes were given to tell */
	INSTRUCTION_INTEGER,
	INSTRUCTION_VECTOR,
	INSTRUCTION_STACK,
	INSTRUCTION_MEMORY,
	INSTRUCTION_ATOMIC,
	INSTRUCTION_BRANCH,
	INSTRUCTION_CALL,
	INSTRUCTION_RETURN,
	INSTRUCTION_HINT,
};

/* CODE need not reach beyond the opcode and its ModRM byte. */
enum instruction_class instruction_classify(const struct architecture *architecture,
					    const uint8_t *code, size_t code_bytes);

static inline bool instruction_class_is_safe(enum instruction_class class)
{
	return class > INSTRUCTION_CUT_SHORT;
}
