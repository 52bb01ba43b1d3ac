/*
 * Checked against arch/x86/kernel/uprobes.c and arch/arm64/kernel/probes/ of Linux 5.10, 6.1, 6.12
 * and 7.2.
 */
#include "schema/elf/safe_instructions.h"

#include <elf.h>

#include "schema/base/cursor.h"
#include "schema/elf/x86_encoding.h"

/* A bit for each value of ModRM's middle field. */
#define ANY 0xff
#define ONLY(extension) (1 << (extension))

/* The prefixes that an instruction may have. */
#define SIZED (X86_REX | X86_OPERAND_SIZE | X86_FS_GS)
#define SSE (SIZED | X86_REP | X86_REPNE)

/*
 * No row allows a vector prefix. The kernel goes by the opcode's byte alone, whatever its map, and
 * so takes vmovdqu (7f) for jg, vpshufd (70) for jo, and vpor (eb) for jmp.
 */
static const struct x86_form {
	uint16_t first_opcode, last_opcode;
	uint8_t extensions;
	uint16_t prefixes;
	enum instruction_class class;
} x86_forms[] = {
	{ 0x00, 0x05, ANY, SIZED, INSTRUCTION_INTEGER }, /* add */
	{ 0x08, 0x0d, ANY, SIZED, INSTRUCTION_INTEGER }, /* or */
	{ 0x10, 0x15, ANY, SIZED, INSTRUCTION_INTEGER }, /* adc */
	{ 0x18, 0x1d, ANY, SIZED, INSTRUCTION_INTEGER }, /* sbb */
	{ 0x20, 0x25, ANY, SIZED, INSTRUCTION_INTEGER }, /* and */
	{ 0x28, 0x2d, ANY, SIZED, INSTRUCTION_INTEGER }, /* sub */
	{ 0x30, 0x35, ANY, SIZED, INSTRUCTION_INTEGER }, /* xor */
	{ 0x38, 0x3d, ANY, SIZED, INSTRUCTION_INTEGER }, /* cmp */
	{ 0x63, 0x63, ANY, SIZED, INSTRUCTION_INTEGER }, /* movsxd */
	{ 0x69, 0x69, ANY, SIZED, INSTRUCTION_INTEGER }, /* imul */
	{ 0x6b, 0x6b, ANY, SIZED, INSTRUCTION_INTEGER },
	{ 0x80, 0x81, ANY, SIZED, INSTRUCTION_INTEGER },     /* add to cmp, with a constant */
	{ 0x83, 0x8b, ANY, SIZED, INSTRUCTION_INTEGER },     /* the same, test, xchg, mov */
	{ 0x8d, 0x8d, ANY, SIZED, INSTRUCTION_INTEGER },     /* lea */
	{ 0x98, 0x99, ANY, SIZED, INSTRUCTION_INTEGER },     /* cdqe, cqo */
	{ 0xa8, 0xa9, ANY, SIZED, INSTRUCTION_INTEGER },     /* test */
	{ 0xb0, 0xbf, ANY, SIZED, INSTRUCTION_INTEGER },     /* mov */
	{ 0xc0, 0xc1, ANY, SIZED, INSTRUCTION_INTEGER },     /* shifts */
	{ 0xc6, 0xc7, ONLY(0), SIZED, INSTRUCTION_INTEGER }, /* mov */
	{ 0xd0, 0xd3, ANY, SIZED, INSTRUCTION_INTEGER },     /* shifts */
	{ 0xf6, 0xf7, ANY, SIZED, INSTRUCTION_INTEGER },     /* test, not, neg, mul, div */
	{ 0xfe, 0xff, ONLY(0) | ONLY(1), SIZED, INSTRUCTION_INTEGER }, /* inc, dec */
	{ 0x140, 0x14f, ANY, SIZED, INSTRUCTION_INTEGER },	       /* cmov */
	{ 0x190, 0x19f, ANY, SIZED, INSTRUCTION_INTEGER },	       /* set */
	{ 0x1a3, 0x1a3, ANY, SIZED, INSTRUCTION_INTEGER },	       /* bt */
	{ 0x1ab, 0x1ab, ANY, SIZED, INSTRUCTION_INTEGER },	       /* bts */
	{ 0x1af, 0x1af, ANY, SIZED, INSTRUCTION_INTEGER },	       /* imul */
	{ 0x1b6, 0x1b7, ANY, SIZED, INSTRUCTION_INTEGER },	       /* movzx */
	{ 0x1b8, 0x1b8, ANY, SIZED | X86_REP, INSTRUCTION_INTEGER },   /* popcnt */
	{ 0x1ba, 0x1bb, ANY, SIZED, INSTRUCTION_INTEGER },	       /* bt to btc */
	{ 0x1bc, 0x1bd, ANY, SIZED | X86_REP, INSTRUCTION_INTEGER },   /* bsf to lzcnt */
	{ 0x1be, 0x1bf, ANY, SIZED, INSTRUCTION_INTEGER },	       /* movsx */
	{ 0x1c8, 0x1cf, ANY, X86_REX, INSTRUCTION_INTEGER },	       /* bswap */

	{ 0x110, 0x117, ANY, SSE, INSTRUCTION_VECTOR },
	{ 0x128, 0x12f, ANY, SSE, INSTRUCTION_VECTOR },
	{ 0x150, 0x176, ANY, SSE, INSTRUCTION_VECTOR },
	{ 0x17e, 0x17f, ANY, SSE, INSTRUCTION_VECTOR },
	{ 0x1c2, 0x1c6, ANY, SSE, INSTRUCTION_VECTOR },
	{ 0x1d1, 0x1f6, ANY, SSE, INSTRUCTION_VECTOR },
	{ 0x1f8, 0x1fe, ANY, SSE, INSTRUCTION_VECTOR },

	{ 0x50, 0x5f, ANY, X86_REX, INSTRUCTION_STACK }, /* push, pop */
	{ 0x68, 0x68, ANY, 0, INSTRUCTION_STACK },	 /* push */
	{ 0x6a, 0x6a, ANY, 0, INSTRUCTION_STACK },
	{ 0xff, 0xff, ONLY(6), X86_REX, INSTRUCTION_STACK },
	{ 0xc9, 0xc9, ANY, 0, INSTRUCTION_STACK }, /* leave */

	{ 0x70, 0x7f, ANY, 0, INSTRUCTION_BRANCH },
	{ 0x180, 0x18f, ANY, 0, INSTRUCTION_BRANCH },
	{ 0xe9, 0xe9, ANY, 0, INSTRUCTION_BRANCH },
	{ 0xeb, 0xeb, ANY, 0, INSTRUCTION_BRANCH },
	{ 0xff, 0xff, ONLY(4), X86_REX, INSTRUCTION_BRANCH },

	{ 0xe8, 0xe8, ANY, 0, INSTRUCTION_CALL },
	{ 0xff, 0xff, ONLY(2), X86_REX, INSTRUCTION_CALL },
	{ 0xc3, 0xc3, ANY, X86_REP, INSTRUCTION_RETURN },

	/* With REX this is xchg with r8, which the kernel would skip as a nop. */
	{ 0x90, 0x90, ANY, 0, INSTRUCTION_HINT },
};

static enum instruction_class classify_x86(const uint8_t *code, size_t code_bytes)
{
	static const uint8_t endbr64[] = { 0xf3, 0x0f, 0x1e, 0xfa };
	struct x86_encoding encoding;

	if (code_bytes >= sizeof(endbr64) && !memcmp(code, endbr64, sizeof(endbr64)))
		return INSTRUCTION_HINT;
	x86_encoding_read(code, code_bytes, &encoding);
	if (!encoding.has_opcode)
		return encoding.prefixes & ~SSE ? INSTRUCTION_UNSAFE : INSTRUCTION_CUT_SHORT;
	for (size_t i = 0; i < ARRAY_SIZE(x86_forms); i++) {
		const struct x86_form *form = &x86_forms[i];

		if (encoding.opcode >= form->first_opcode && encoding.opcode <= form->last_opcode &&
		    (form->extensions & ONLY(x86_extension(&encoding))) &&
		    !(encoding.prefixes & ~form->prefixes))
			return form->class;
	}
	return INSTRUCTION_UNSAFE;
}

/* The first matching row applies. */
static const struct {
	uint32_t mask, value;
	enum instruction_class class;
} arm64_forms[] = {
	{ 0x1c000000, 0x10000000, INSTRUCTION_INTEGER }, /* with a constant; adr, adrp */
	{ 0xffff0000, 0xdac10000, INSTRUCTION_UNSAFE },	 /* signing, which can involve pc */
	{ 0x0e000000, 0x0a000000, INSTRUCTION_INTEGER }, /* of registers */
	{ 0xffffffe0, 0xd53bd040, INSTRUCTION_INTEGER }, /* mrs of the thread pointer */
	{ 0x0e000000, 0x0e000000, INSTRUCTION_VECTOR },	 /* floating point and Advanced SIMD */

	{ 0x3a000000, 0x28000000, INSTRUCTION_MEMORY }, /* pairs */
	{ 0x3b000000, 0x39000000, INSTRUCTION_MEMORY }, /* at a scaled offset */
	{ 0x3b200000, 0x38000000, INSTRUCTION_MEMORY }, /* unscaled, or with write-back */
	{ 0x3b200c00, 0x38200800, INSTRUCTION_MEMORY }, /* at a register's offset */
	{ 0xbe000000, 0x0c000000, INSTRUCTION_MEMORY }, /* ld1 to st4 */

	{ 0x3fbffc00, 0x089ffc00, INSTRUCTION_ATOMIC }, /* ldar, stlr */
	{ 0x3f208c00, 0x38200000, INSTRUCTION_ATOMIC }, /* ldadd to ldumin */
	{ 0x3f20fc00, 0x38208000, INSTRUCTION_ATOMIC }, /* swp */

	{ 0xfc000000, 0x14000000, INSTRUCTION_BRANCH }, /* b */
	{ 0xff000010, 0x54000000, INSTRUCTION_BRANCH }, /* b.cond */
	{ 0x7c000000, 0x34000000, INSTRUCTION_BRANCH }, /* cbz, cbnz, tbz, tbnz */
	{ 0xfc000000, 0x94000000, INSTRUCTION_CALL },	/* bl */

	{ 0xffffffff, 0xd503201f, INSTRUCTION_HINT }, /* nop */
	{ 0xffffff3f, 0xd503241f, INSTRUCTION_HINT }, /* bti */
	{ 0xffffffbf, 0xd503233f, INSTRUCTION_HINT }, /* paciasp, pacibsp */
};

static enum instruction_class classify_arm64(const uint8_t *code, size_t code_bytes)
{
	struct cursor cursor = cursor_over(code, code_bytes);
	uint32_t word = cursor_uint(&cursor, 4);

	if (cursor.failed)
		return INSTRUCTION_CUT_SHORT;
	for (size_t i = 0; i < ARRAY_SIZE(arm64_forms); i++) {
		if ((word & arm64_forms[i].mask) == arm64_forms[i].value)
			return arm64_forms[i].class;
	}
	return INSTRUCTION_UNSAFE;
}

enum instruction_class instruction_classify(const struct architecture *architecture,
					    const uint8_t *code, size_t code_bytes)
{
	if (architecture->elf_machine == EM_X86_64)
		return classify_x86(code, code_bytes);
	return classify_arm64(code, code_bytes);
}
