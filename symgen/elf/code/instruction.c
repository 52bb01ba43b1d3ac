#include "symgen/elf/code/instruction.h"

#include <elf.h>

#include "schema/base/cursor.h"

static enum flow flow_of(const struct x86_encoding *encoding)
{
	unsigned extension = x86_extension(encoding);

	switch (encoding->opcode) {
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
	case 0x180 ... 0x18f:
		return FLOW_BRANCH;
	case 0x90:
		return (encoding->rex & X86_REX_B) || (encoding->prefixes & X86_REP) ? FLOW_ON
										     : FLOW_PADDING;
	case 0x11f:
		return FLOW_PADDING;
	case 0xc2:
	case 0xc3:
	case 0x10b:
		return FLOW_END;
	case 0xc7: /* xbegin goes to its target when the transaction aborts */
		return extension == 7 ? FLOW_BRANCH : FLOW_ON;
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

static bool decode_x86(const uint8_t *code, size_t code_bytes, struct instruction *instruction)
{
	struct x86_encoding encoding;

	if (!x86_encoding_read(code, code_bytes, &encoding))
		return false;
	instruction->size_bytes = encoding.size_bytes;
	instruction->opcode = encoding.opcode;
	instruction->flow = flow_of(&encoding);
	if (encoding.opcode != 0xff && instruction->flow >= FLOW_CALL &&
	    instruction->flow <= FLOW_JUMP)
		instruction->target = instruction->vaddr + encoding.size_bytes + encoding.immediate;
	return true;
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
		return decode_x86(code, code_bytes, instruction);
	decode_arm64(&cursor, instruction);
	return !cursor.failed;
}
