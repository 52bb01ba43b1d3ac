#include "schema/elf/x86_encoding.h"
#include "symgen/elf/code/effects.h"

enum {
	RAX,
	RCX,
	RDX,
	RBX,
	RSP,
	RBP,
	RSI,
	RDI
};

/* Indexed by the register's number in the instruction encoding. */
static const uint8_t dwarf_numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };

enum x86_destination {
	NOTHING = 0,	  /* or only flags and vector registers */
	TO_REG = 1,	  /* the general register in ModRM's middle field */
	TO_RM = 2,	  /* ModRM's other operand: a general register, or memory */
	TO_VECTOR_RM = 4, /* the same, with a vector register in place of a general one */
	TO_OPCODE = 8,	  /* the register in the opcode's low bits */
	TO_VEX = 0x10,	  /* the one that the vector prefix names */
	TO_RAX = 0x20,
	TO_RDX = 0x40,
	TO_RSP = 0x80,	   /* a push's store is ignored: probes read nothing below rsp */
	TO_STRING = 0x100, /* rcx, rsi, rdi and any memory */
	BYTE = 0x200,	   /* its operands are bytes */
	BYTE_IF_EVEN = 0x400,
	FAR = 0x800, /* the store may lie beyond the operand */
};

/* A bit for each value of ModRM's middle field. */
#define ANY 0xff
#define ONLY(extension) (1 << (extension))

/* The first matching row applies. */
struct x86_effect_form {
	uint16_t first_opcode, last_opcode;
	uint8_t extensions;
	unsigned destinations;
};

/* Without a vector prefix. The opcodes below 0x40 follow a pattern, and have no rows. */
static const struct x86_effect_form integer_forms[] = {
	{ 0x50, 0x57, ANY, TO_RSP },
	{ 0x58, 0x5f, ANY, TO_RSP | TO_OPCODE },
	{ 0x63, 0x63, ANY, TO_REG },
	{ 0x69, 0x69, ANY, TO_REG },
	{ 0x6b, 0x6b, ANY, TO_REG },
	{ 0x80, 0x83, ONLY(7), NOTHING },
	{ 0x80, 0x83, ANY, TO_RM | BYTE_IF_EVEN },
	{ 0x84, 0x85, ANY, NOTHING },
	{ 0x86, 0x87, ANY, TO_REG | TO_RM | BYTE_IF_EVEN },
	{ 0x88, 0x89, ANY, TO_RM | BYTE_IF_EVEN },
	{ 0x8a, 0x8b, ANY, TO_REG | BYTE_IF_EVEN },
	{ 0x8d, 0x8d, ANY, TO_REG },
	{ 0x90, 0x97, ANY, TO_RAX | TO_OPCODE },
	{ 0x98, 0x98, ANY, TO_RAX },
	{ 0x99, 0x99, ANY, TO_RDX },
	{ 0xa4, 0xa5, ANY, TO_STRING },
	{ 0xa8, 0xa9, ANY, NOTHING },
	{ 0xaa, 0xab, ANY, TO_STRING },
	{ 0xb0, 0xb7, ANY, TO_OPCODE | BYTE },
	{ 0xb8, 0xbf, ANY, TO_OPCODE },
	{ 0xc0, 0xc1, ANY, TO_RM | BYTE_IF_EVEN },
	{ 0xc6, 0xc7, ONLY(0), TO_RM | BYTE_IF_EVEN },
	{ 0xd0, 0xd3, ANY, TO_RM | BYTE_IF_EVEN },
	{ 0xd9, 0xd9, ONLY(0), NOTHING }, /* x87's loads */
	{ 0xdb, 0xdb, ONLY(0) | ONLY(5), NOTHING },
	{ 0xdd, 0xdd, ONLY(0), NOTHING },
	{ 0xdf, 0xdf, ONLY(0) | ONLY(5), NOTHING },
	{ 0xf6, 0xf7, ONLY(0), NOTHING },
	{ 0xf6, 0xf7, ONLY(2) | ONLY(3), TO_RM | BYTE_IF_EVEN },
	{ 0xf6, 0xf7, ANY, TO_RAX | TO_RDX },
	{ 0xfe, 0xff, ONLY(0) | ONLY(1), TO_RM | BYTE_IF_EVEN },
	{ 0x10d, 0x10d, ANY, NOTHING }, /* prefetches */
	{ 0x118, 0x118, ANY, NOTHING },
	{ 0x11e, 0x11e, ONLY(7), NOTHING }, /* endbr64 */
	{ 0x11f, 0x11f, ANY, NOTHING },
	{ 0x131, 0x131, ANY, TO_RAX | TO_RDX }, /* rdtsc */
	{ 0x140, 0x14f, ANY, TO_REG },
	{ 0x190, 0x19f, ANY, TO_RM | BYTE },
	{ 0x1a3, 0x1a3, ANY, NOTHING },
	{ 0x1ab, 0x1ab, ANY, TO_RM | FAR },
	{ 0x1af, 0x1af, ANY, TO_REG },
	{ 0x1b0, 0x1b1, ANY, TO_RM | TO_RAX | BYTE_IF_EVEN }, /* cmpxchg */
	{ 0x1b3, 0x1b3, ANY, TO_RM | FAR },
	{ 0x1b6, 0x1b8, ANY, TO_REG },
	{ 0x1ba, 0x1ba, ANY, TO_RM },
	{ 0x1bb, 0x1bb, ANY, TO_RM | FAR },
	{ 0x1bc, 0x1bf, ANY, TO_REG },
	{ 0x1c0, 0x1c1, ANY, TO_REG | TO_RM | BYTE_IF_EVEN }, /* xadd */
	{ 0x1c3, 0x1c3, ANY, TO_RM },
	{ 0x1c7, 0x1c7, ONLY(1), TO_VECTOR_RM | TO_RAX | TO_RDX }, /* cmpxchg16b */
	{ 0x1c8, 0x1cf, ANY, TO_OPCODE },
	{ 0x2f0, 0x2f0, ANY, TO_REG }, /* movbe, crc32 */
	{ 0x2f1, 0x2f1, ANY, TO_REG | TO_RM },
};

/* BMI. */
static const struct x86_effect_form vex_integer_forms[] = {
	{ 0x2f2, 0x2f2, ANY, TO_REG }, { 0x2f3, 0x2f3, ANY, TO_VEX },
	{ 0x2f5, 0x2f5, ANY, TO_REG }, { 0x2f6, 0x2f6, ANY, TO_REG | TO_VEX },
	{ 0x2f7, 0x2f7, ANY, TO_REG }, { 0x3f0, 0x3f0, ANY, TO_REG },
};

/* SSE, AVX and AVX-512 agree on these. */
static const struct x86_effect_form vector_forms[] = {
	{ 0x111, 0x111, ANY, TO_VECTOR_RM }, { 0x113, 0x113, ANY, TO_VECTOR_RM },
	{ 0x117, 0x117, ANY, TO_VECTOR_RM }, { 0x110, 0x116, ANY, NOTHING },
	{ 0x129, 0x129, ANY, TO_VECTOR_RM }, { 0x12b, 0x12b, ANY, TO_VECTOR_RM },
	{ 0x12c, 0x12d, ANY, TO_REG },	     { 0x128, 0x12f, ANY, NOTHING },
	{ 0x150, 0x150, ANY, TO_REG },	     { 0x151, 0x177, ANY, NOTHING },
	{ 0x17c, 0x17d, ANY, NOTHING },	     { 0x17e, 0x17e, ANY, TO_RM },
	{ 0x17f, 0x17f, ANY, TO_VECTOR_RM }, { 0x1c5, 0x1c5, ANY, TO_REG },
	{ 0x1c2, 0x1c6, ANY, NOTHING },	     { 0x1d6, 0x1d6, ANY, TO_VECTOR_RM },
	{ 0x1d7, 0x1d7, ANY, TO_REG },	     { 0x1e7, 0x1e7, ANY, TO_VECTOR_RM },
	{ 0x1d0, 0x1f6, ANY, NOTHING },	     { 0x1f8, 0x1fe, ANY, NOTHING },
	{ 0x22e, 0x22f, ANY, TO_VECTOR_RM }, { 0x200, 0x247, ANY, NOTHING },
	{ 0x258, 0x25b, ANY, NOTHING },	     { 0x275, 0x27f, ANY, NOTHING },
	{ 0x296, 0x29f, ANY, NOTHING },	     { 0x2a6, 0x2bf, ANY, NOTHING },
	{ 0x300, 0x30f, ANY, NOTHING },	     { 0x314, 0x317, ANY, TO_RM },
	{ 0x318, 0x318, ANY, NOTHING },	     { 0x319, 0x319, ANY, TO_VECTOR_RM },
	{ 0x31e, 0x327, ANY, NOTHING },	     { 0x338, 0x338, ANY, NOTHING },
	{ 0x339, 0x339, ANY, TO_VECTOR_RM }, { 0x33e, 0x34c, ANY, NOTHING },
};

static bool look_up(const struct x86_effect_form *forms, size_t count,
		    const struct x86_encoding *encoding, unsigned *destinations)
{
	for (const struct x86_effect_form *form = forms; form < forms + count; form++) {
		if (encoding->opcode >= form->first_opcode &&
		    encoding->opcode <= form->last_opcode &&
		    (form->extensions & ONLY(x86_extension(encoding)))) {
			*destinations = form->destinations;
			return true;
		}
	}
	return false;
}

/*
 * Exceptions to the tables: a prefix or an operand turns these into instructions without effects.
 */
static bool writes_nothing(const struct x86_encoding *encoding)
{
	bool is_nop = encoding->opcode == 0x90 && !(encoding->rex & X86_REX_B);
	bool is_movq_load = encoding->opcode == 0x17e && (encoding->prefixes & X86_REP);
	bool is_fence = encoding->opcode == 0x1ae && encoding->modrm >= 0xe8 && !encoding->prefixes;
	bool is_compare = encoding->opcode >= 0x38 && encoding->opcode <= 0x3d;

	return is_nop || is_movq_load || is_fence || is_compare;
}

static bool find_destinations(const struct x86_encoding *encoding, unsigned *destinations)
{
	static const unsigned arithmetic[] = { TO_RM, TO_REG, TO_RAX };
	unsigned opcode = encoding->opcode;

	*destinations = NOTHING;
	if (writes_nothing(encoding))
		return true;
	if (opcode < 0x40 && (opcode & 7) < 6) {
		*destinations = arithmetic[(opcode & 7) / 2] | BYTE_IF_EVEN;
		return true;
	}
	if (!(encoding->prefixes & (X86_VEX | X86_EVEX)) &&
	    look_up(integer_forms, ARRAY_SIZE(integer_forms), encoding, destinations))
		return true;
	if ((encoding->prefixes & X86_VEX) &&
	    look_up(vex_integer_forms, ARRAY_SIZE(vex_integer_forms), encoding, destinations))
		return true;
	/* With f3, map 2 has AVX-512's narrowing stores. */
	return !(opcode >> 8 == 2 && (encoding->prefixes & X86_REP)) &&
	       look_up(vector_forms, ARRAY_SIZE(vector_forms), encoding, destinations);
}

static uint64_t register_bit(unsigned number)
{
	return 1ull << dwarf_numbers[number];
}

/* Without REX, the byte registers 4 to 7 are the second bytes of the first four. */
static uint64_t operand_bit(const struct x86_encoding *encoding, unsigned destinations,
			    unsigned field, enum x86_rex_bit extension)
{
	if ((destinations & BYTE) && !(encoding->prefixes & X86_REX))
		return register_bit(field & 3);
	return register_bit((field & 7) + (encoding->rex & extension ? 8 : 0));
}

static unsigned store_bytes(const struct x86_encoding *encoding, unsigned destinations)
{
	unsigned opcode = encoding->opcode;

	if (destinations & BYTE)
		return 1;
	if (destinations & TO_RM) {
		if (encoding->rex & X86_REX_W)
			return 8;
		return opcode < 0x100 && (encoding->prefixes & X86_OPERAND_SIZE) ? 2 : 4;
	}
	if (opcode == 0x111 && (encoding->prefixes & (X86_REP | X86_REPNE)))
		return encoding->prefixes & X86_REPNE ? 8 : 4;
	return opcode == 0x113 || opcode == 0x117 || opcode == 0x1d6 ? 8 : encoding->vector_bytes;
}

static void note_store(const struct architecture *architecture, const struct x86_encoding *encoding,
		       unsigned destinations, struct effects *effects)
{
	/* EVEX scales a short displacement by a size that depends on the instruction. */
	bool is_scaled = (encoding->prefixes & X86_EVEX) && encoding->modrm >> 6 == 1;

	effects->stores = true;
	if ((destinations & FAR) || is_scaled || encoding->has_index ||
	    encoding->base == X86_NO_BASE || (encoding->prefixes & (X86_FS_GS | X86_ADDRESS_SIZE)))
		return;
	effects->store_base = register_by_dwarf_number(architecture, dwarf_numbers[encoding->base]);
	effects->store_offset = encoding->displacement;
	effects->store_bytes = store_bytes(encoding, destinations);
}

bool effects_of_x86(const struct architecture *architecture, const uint8_t *code, size_t code_bytes,
		    struct effects *effects)
{
	struct x86_encoding encoding;
	unsigned destinations;
	uint64_t changed = 0;

	if (!x86_encoding_read(code, code_bytes, &encoding) ||
	    !find_destinations(&encoding, &destinations))
		return false;
	if ((destinations & BYTE_IF_EVEN) && !(encoding.opcode & 1))
		destinations |= BYTE;
	if (destinations & TO_REG)
		changed |=
			operand_bit(&encoding, destinations, x86_extension(&encoding), X86_REX_R);
	if ((destinations & TO_RM) && !encoding.has_memory_operand)
		changed |= operand_bit(&encoding, destinations, encoding.modrm, X86_REX_B);
	if (destinations & TO_OPCODE)
		changed |= operand_bit(&encoding, destinations, encoding.opcode, X86_REX_B);
	if (destinations & TO_VEX)
		changed |= register_bit(encoding.vex_register);
	if (destinations & TO_RAX)
		changed |= register_bit(RAX);
	if (destinations & TO_RDX)
		changed |= register_bit(RDX);
	if (destinations & TO_RSP)
		changed |= register_bit(RSP);
	if (destinations & TO_STRING)
		changed |= register_bit(RCX) | register_bit(RSI) | register_bit(RDI);
	*effects = (struct effects){ .changed_registers = changed,
				     .stores = destinations & TO_STRING };
	if ((destinations & (TO_RM | TO_VECTOR_RM)) && encoding.has_memory_operand)
		note_store(architecture, &encoding, destinations, effects);
	return true;
}
