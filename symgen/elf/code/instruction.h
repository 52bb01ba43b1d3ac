/* How long an instruction is, and where control goes after it. */
#pragma once

#include "schema/elf/architecture.h"
#include "schema/elf/x86_encoding.h"

enum flow {
	FLOW_ON,
	FLOW_PADDING,
	FLOW_CALL,   /* `target` is 0 for an indirect call */
	FLOW_BRANCH, /* to `target`, or to the next instruction */
	FLOW_JUMP,
	FLOW_COMPUTED_JUMP,
	FLOW_END,
};

struct instruction {
	uint64_t vaddr;
	uint64_t target;
	size_t size_bytes;
	uint32_t opcode; /* the same for instructions that differ only in their operands */
	enum flow flow;
};

/* CODE is the bytes at VADDR. False if the instruction is unknown, or longer than CODE_BYTES. */
bool instruction_decode(const struct architecture *architecture, uint64_t vaddr,
			const uint8_t *code, size_t code_bytes, struct instruction *instruction);
