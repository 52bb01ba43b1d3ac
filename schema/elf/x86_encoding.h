/* The parts of one x86-64 instruction. */
#pragma once

#include "schema/elf/architecture.h"

#define MAX_INSTRUCTION_BYTES 15

/* Registers have the processor's numbers: rax is 0, rcx 1, rdx 2, and r15 15. */
#define X86_NO_BASE 16

enum x86_prefix {
	X86_OPERAND_SIZE = 1, /* 66; this and the next two may also be part of a vector prefix */
	X86_REP = 2,	      /* f3 */
	X86_REPNE = 4,	      /* f2 */
	X86_FS_GS = 8,
	X86_OTHER_SEGMENT = 16, /* also branch hints and notrack */
	X86_ADDRESS_SIZE = 32,
	X86_LOCK = 64,
	X86_REX = 128,
	X86_STRAY_REX = 256, /* before another prefix, where the processor ignores it */
	X86_VEX = 512,
	X86_EVEX = 1024,
};

enum x86_rex_bit {
	X86_REX_B = 1,
	X86_REX_X = 2,
	X86_REX_R = 4,
	X86_REX_W = 8,
};

struct x86_encoding {
	unsigned prefixes; /* enum x86_prefix bits */
	unsigned rex;	   /* enum x86_rex_bit bits, from whichever prefix has them */
	/* 256 times the map, plus the byte. Map 1 follows 0f, map 2 0f 38, and map 3 0f 3a. */
	unsigned opcode;
	unsigned modrm;	 /* 0 if it has none */
	bool has_opcode; /* the bytes reach as far as the opcode and its ModRM */

	unsigned vector_bytes;
	unsigned vex_register; /* the further operand that a vector prefix names */

	bool has_memory_operand, has_index;
	unsigned base; /* X86_NO_BASE for an address that is absolute, or relative to rip */
	int64_t displacement;

	int64_t immediate;
	size_t size_bytes;
};

/* False if the instruction is longer than CODE_BYTES, or is of XOP or APX. */
bool x86_encoding_read(const uint8_t *code, size_t code_bytes, struct x86_encoding *encoding);

/* ModRM's middle field, which for some opcodes selects the operation. */
static inline unsigned x86_extension(const struct x86_encoding *encoding)
{
	return encoding->modrm >> 3 & 7;
}
