#include "schema/base/cursor.h"
#include "symgen/elf/code/effects.h"

#define LINK_REGISTER 30
#define STACK_POINTER 31

static bool has_form(uint32_t word, uint32_t mask, uint32_t value)
{
	return (word & mask) == value;
}

/* The register in the 5 bits from LOWEST on, where 31 is the stack pointer. */
static uint64_t register_or_sp(uint32_t word, unsigned lowest)
{
	return 1ull << (word >> lowest & 31);
}

/* The same where 31 is the zero register. */
static uint64_t register_or_zero(uint32_t word, unsigned lowest)
{
	return register_or_sp(word, lowest) & ~(1ull << STACK_POINTER);
}

static bool is_of_vectors(uint32_t word)
{
	return word & 1 << 26;
}

static void note_store(const struct architecture *architecture, uint32_t word, int64_t offset,
		       unsigned size_bytes, struct effects *effects)
{
	effects->stores = true;
	effects->store_base = register_by_dwarf_number(architecture, word >> 5 & 31);
	effects->store_offset = offset;
	effects->store_bytes = size_bytes;
}

/* A load or store of one register, at a constant offset. */
static void note_single(const struct architecture *architecture, uint32_t word,
			struct effects *effects)
{
	unsigned operation = word >> 22 & 3, mode = word >> 10 & 3;
	unsigned size_bytes = is_of_vectors(word) && operation >= 2 ? 16 : 1 << (word >> 30);
	bool is_scaled = word & 1 << 24, is_post_indexed = !is_scaled && mode == 1;
	int64_t offset =
		is_scaled ? (int64_t)(word >> 10 & 0xfff) * size_bytes : signed_bits(word, 12, 9);

	if (!is_scaled && (mode & 1))
		effects->changed_registers |= register_or_sp(word, 5);
	if (operation == 0 || (is_of_vectors(word) && operation == 2))
		note_store(architecture, word, is_post_indexed ? 0 : offset, size_bytes, effects);
	else if (!is_of_vectors(word))
		effects->changed_registers |= register_or_zero(word, 0);
}

static bool note_pair(const struct architecture *architecture, uint32_t word,
		      struct effects *effects)
{
	unsigned size_bytes = 4 << (word >> (is_of_vectors(word) ? 30 : 31)), mode = word >> 23 & 3;

	if (mode & 1)
		effects->changed_registers |= register_or_sp(word, 5);
	if (!(word & 1 << 22))
		note_store(architecture, word,
			   mode == 1 ? 0 : signed_bits(word, 15, 7) * size_bytes, 2 * size_bytes,
			   effects);
	else if (!is_of_vectors(word))
		effects->changed_registers |=
			register_or_zero(word, 0) | register_or_zero(word, 10);
	/* stgp scales its offset differently, so it counts as unknown. */
	return !has_form(word, 0x44400000, 0x40000000) || is_of_vectors(word);
}

/* Exclusive loads and stores stay unknown, so that no site is moved in between them. */
static bool note_transfer(const struct architecture *architecture, uint32_t word,
			  struct effects *effects)
{
	if (has_form(word, 0x3a000000, 0x28000000))
		return note_pair(architecture, word, effects);
	if (has_form(word, 0x3b000000, 0x39000000) || has_form(word, 0x3b200000, 0x38000000)) {
		note_single(architecture, word, effects);
	} else if (has_form(word, 0x3b000000, 0x18000000)) { /* from a literal */
		effects->changed_registers = is_of_vectors(word) ? 0 : register_or_zero(word, 0);
	} else if (has_form(word, 0x3ffffc00, 0x38bfc000)) { /* ldapr */
		effects->changed_registers = register_or_zero(word, 0);
	} else if (has_form(word, 0x3fa07c00, 0x08a07c00)) { /* cas */
		effects->changed_registers = register_or_zero(word, 16);
		note_store(architecture, word, 0, 1 << (word >> 30), effects);
	} else {
		return false;
	}
	return true;
}

/* Arithmetic with a constant or an extended register, and logic with a constant, can write sp. */
static bool can_write_stack_pointer(uint32_t word)
{
	return has_form(word, 0x3f000000, 0x11000000) || has_form(word, 0x3f200000, 0x0b200000) ||
	       has_form(word, 0x1f800000, 0x12000000) || has_form(word, 0xffe0fc00, 0x9ac01000);
}

/* Conversions to integers, smov and umov write to a general register. */
static bool leaves_vector_registers(uint32_t word)
{
	return has_form(word, 0x5f20fc00, 0x1e200000) || has_form(word, 0x5f200000, 0x1e000000) ||
	       has_form(word, 0xbfe0ec00, 0x0e002c00);
}

bool effects_of_arm64(const struct architecture *architecture, const uint8_t *code,
		      size_t code_bytes, struct effects *effects)
{
	struct cursor cursor = cursor_over(code, code_bytes);
	uint32_t word = cursor_uint(&cursor, 4);

	*effects = (struct effects){ 0 };
	if (has_form(word, 0xffff0000, 0xdac10000)) /* signing, which can write x17 or x30 */
		return false;
	if (has_form(word, 0x1c000000, 0x10000000) || has_form(word, 0x0e000000, 0x0a000000)) {
		effects->changed_registers = can_write_stack_pointer(word)
						     ? register_or_sp(word, 0)
						     : register_or_zero(word, 0);
	} else if (has_form(word, 0x0e000000, 0x0e000000)) {
		effects->changed_registers =
			leaves_vector_registers(word) ? register_or_zero(word, 0) : 0;
	} else if (has_form(word, 0xfff00000, 0xd5300000)) { /* mrs */
		effects->changed_registers = register_or_zero(word, 0);
	} else if (has_form(word, 0xffffff3f, 0xd503233f) || word == 0xd50320ff) {
		/* paciasp to autibsp; xpaclri */
		effects->changed_registers = 1ull << LINK_REGISTER;
	} else {
		return has_form(word, 0xffffffdf, 0xd503201f) || /* nop, yield */
		       has_form(word, 0xffffff3f, 0xd503241f) || /* bti */
		       has_form(word, 0xfffff0df, 0xd503309f) || /* dsb, dmb */
		       word == 0xd5033fdf ||			 /* isb */
		       note_transfer(architecture, word, effects);
	}
	return true;
}
