/*
 * The instructions that a uprobe may stand on.
 *
 * A breakpoint takes the instruction's place, and the kernel then emulates it or single-steps a
 * copy. Some kernels do that wrongly for some instructions, and say nothing. So this is a list of
 * what all supported kernels do right, and all else is refused. doc/dev/profile-format.md has the
 * classes, and the reason for each that is left out. tests/vm/test_sites.py tries every class.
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
