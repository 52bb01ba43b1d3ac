#include "symgen/elf/instruction.h"

#include <elf.h>
#include <string.h>

#include "schema/base/cursor.h"

/* x86's opcodes are in maps: 0 has no escape, 1 follows 0f, 2 follows 0f 38, and 3 follows 0f 3a.
 */
struct opcode {
	unsigned map, byte;
	unsigned modrm;
	bool has_short_operand, has_short_address, is_wide, has_rex_base, repeats;
};

static bool is_among(unsigned byte, const char *bytes)
{
	return byte && strchr(bytes, (int)byte);
}

static struct opcode read_opcode(struct cursor *code)
{
	struct opcode opcode = { .byte = cursor_uint(code, 1) };

	while (is_among(opcode.byte, "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3") ||
	       (opcode.byte & 0xf0) == 0x40) {
		opcode.has_short_operand |= opcode.byte == 0x66;
		opcode.has_short_address |= opcode.byte == 0x67;
		opcode.repeats |= opcode.byte == 0xf3;
		opcode.is_wide = (opcode.byte & 0xf8) == 0x48;
		opcode.has_rex_base = (opcode.byte & 0xf1) == 0x41;
		opcode.byte = cursor_uint(code, 1);
	}
	switch (opcode.byte) {
	case 0xc5: /* these three start vector instructions */
		cursor_uint(code, 1);
		/* fall through */
	case 0x0f:
		opcode.map = 1;
		break;
	case 0xc4:
		opcode.map = cursor_uint(code, 2) & 0x1f;
		break;
	case 0x62:
		opcode.map = cursor_uint(code, 3) & 7;
		break;
	default:
		return opcode;
	}
	opcode.byte = cursor_uint(code, 1);
	if (opcode.map == 1 && (opcode.byte == 0x38 || opcode.byte == 0x3a)) {
		opcode.map = opcode.byte == 0x38 ? 2 : 3;
		opcode.byte = cursor_uint(code, 1);
	}
	return opcode;
}

static bool has_modrm(const struct opcode *opcode)
{
	unsigned byte = opcode->byte;

	if (opcode->map == 0)
		return (byte < 0x40 && (byte & 7) < 4) || byte >> 4 == 8 ||
		       byte >> 3 == 0xd8 >> 3 ||
		       is_among(byte,
				"\x63\x69\x6b\xc0\xc1\xc6\xc7\xd0\xd1\xd2\xd3\xf6\xf7\xfe\xff");
	return opcode->map > 1 ||
	       !(byte >> 3 == 0x30 >> 3 || byte >> 4 == 8 || byte >> 3 == 0xc8 >> 3 ||
		 is_among(byte, "\x05\x06\x07\x08\x09\x0b\x0e\x77\xa0\xa1\xa2\xa8\xa9\xaa"));
}

static void skip_address(struct cursor *code, unsigned modrm)
{
	unsigned mode = modrm >> 6, base = modrm & 7;

	if (mode == 3)
		return;
	if (base == 4)
		base = cursor_uint(code, 1) & 7;
	if (mode || base == 5)
		cursor_bytes(code, mode == 1 ? 1 : 4);
}

static unsigned immediate_bytes(const struct opcode *opcode)
{
	unsigned byte = opcode->byte, full = opcode->has_short_operand && !opcode->is_wide ? 2 : 4;
	bool is_test = (opcode->modrm & 0x30) == 0;

	if (opcode->map == 1)
		return byte >> 4 == 8
			       ? 4
			       : is_among(byte, "\x0f\x70\x71\x72\x73\xa4\xac\xba\xc2\xc4\xc5\xc6");
	if (opcode->map)
		return opcode->map == 3;
	switch (byte) {
	case 0x00 ... 0x3f:
		return (byte & 7) == 5 ? full : (byte & 7) == 4;
	case 0x70 ... 0x7f:
	case 0xb0 ... 0xb7:
	case 0xe0 ... 0xe7:
		return 1;
	case 0xa0 ... 0xa3:
		return opcode->has_short_address ? 4 : 8;
	case 0xb8 ... 0xbf:
		return opcode->is_wide ? 8 : full;
	case 0xc2:
	case 0xca:
		return 2;
	case 0xc8:
		return 3;
	case 0xe8:
	case 0xe9:
		return 4;
	case 0xf6:
		return is_test;
	case 0xf7:
		return is_test ? full : 0;
	default:
		return is_among(byte, "\x68\x69\x81\xa9\xc7")
			       ? full
			       : is_among(byte, "\x6a\x6b\x80\x83\xa8\xc0\xc1\xc6\xcd\xeb");
	}
}

static enum flow flow_of(const struct opcode *opcode)
{
	unsigned extension = opcode->modrm >> 3 & 7;

	switch (opcode->map << 8 | opcode->byte) {
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
	case 0x180 ... 0x18f:
		return FLOW_BRANCH;
	case 0x90:
		return opcode->has_rex_base || opcode->repeats ? FLOW_ON : FLOW_PADDING;
	case 0x11f:
		return FLOW_PADDING;
	case 0xc2:
	case 0xc3:
	case 0x10b:
		return FLOW_END;
	case 0xe8:
		return FLOW_CALL;
	case 0xe9:
	case 0xeb:
		return FLOW_JUMP;
	case 0xff:
		if (extension == 2)
			return FLOW_CALL;
		return extension == 4 ? FLOW_COMPUTED_JUMP : FLOW_ON;
	default:
		return FLOW_ON;
	}
}

/* The signed number in the COUNT bits of WORD from LOWEST on. */
static int64_t signed_bits(uint64_t word, unsigned lowest, unsigned count)
{
	return (int64_t)(word << (64 - lowest - count)) >> (64 - count);
}

static void decode_x86(struct cursor *code, struct instruction *instruction)
{
	size_t before = cursor_left(code);
	struct opcode opcode = read_opcode(code);
	unsigned size_bytes;
	uint64_t immediate;

	if (has_modrm(&opcode)) {
		opcode.modrm = cursor_uint(code, 1);
		skip_address(code, opcode.modrm);
	}
	size_bytes = immediate_bytes(&opcode);
	immediate = size_bytes ? cursor_uint(code, size_bytes) : 0;
	instruction->size_bytes = before - cursor_left(code);
	instruction->opcode = opcode.map << 8 | opcode.byte;
	instruction->flow = flow_of(&opcode);
	if (size_bytes && instruction->flow >= FLOW_CALL && instruction->flow <= FLOW_JUMP)
		instruction->target = instruction->vaddr + instruction->size_bytes +
				      signed_bits(immediate, 0, 8 * size_bytes);
}

static void decode_arm64(struct cursor *code, struct instruction *instruction)
{
	static const struct {
		uint32_t mask, value;
		enum flow flow;
		unsigned lowest_bit, bits; /* of the distance, in instructions */
	} forms[] = {
		{ 0xffffffff, 0xd503201f, FLOW_PADDING, 0, 0 },
		{ 0xfc000000, 0x94000000, FLOW_CALL, 0, 26 },
		{ 0xfc000000, 0x14000000, FLOW_JUMP, 0, 26 },
		{ 0xff000000, 0x54000000, FLOW_BRANCH, 5, 19 },	      /* b.cond */
		{ 0x7e000000, 0x34000000, FLOW_BRANCH, 5, 19 },	      /* cbz, cbnz */
		{ 0x7e000000, 0x36000000, FLOW_BRANCH, 5, 14 },	      /* tbz, tbnz */
		{ 0xfeff0000, 0xd63f0000, FLOW_CALL, 0, 0 },	      /* blr */
		{ 0xfeff0000, 0xd61f0000, FLOW_COMPUTED_JUMP, 0, 0 }, /* br */
		{ 0xffff0000, 0xd65f0000, FLOW_END, 0, 0 },	      /* ret */
		{ 0xffe0001f, 0xd4200000, FLOW_END, 0, 0 },	      /* brk */
	};
	uint32_t word = cursor_uint(code, 4);

	instruction->size_bytes = 4;
	instruction->opcode = word >> 24;
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		if ((word & forms[i].mask) != forms[i].value)
			continue;
		instruction->flow = forms[i].flow;
		if (forms[i].bits)
			instruction->target =
				instruction->vaddr +
				4 * signed_bits(word, forms[i].lowest_bit, forms[i].bits);
	}
}

bool instruction_decode(const struct architecture *architecture, uint64_t vaddr,
			const uint8_t *code, size_t code_bytes, struct instruction *instruction)
{
	struct cursor cursor = cursor_over(code, code_bytes);

	*instruction = (struct instruction){ .vaddr = vaddr };
	if (architecture->elf_machine == EM_X86_64)
		decode_x86(&cursor, instruction);
	else
		decode_arm64(&cursor, instruction);
	return !cursor.failed;
}
