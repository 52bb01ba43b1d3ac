#include "schema/elf/x86_encoding.h"

#include "schema/base/cursor.h"

static bool is_among(unsigned byte, const char *bytes)
{
	return byte && strchr(bytes, (int)byte);
}

static unsigned prefix_of(unsigned byte)
{
	switch (byte) {
	case 0x26:
	case 0x2e:
	case 0x36:
	case 0x3e:
		return X86_OTHER_SEGMENT;
	case 0x40 ... 0x4f:
		return X86_REX;
	case 0x64:
	case 0x65:
		return X86_FS_GS;
	case 0x66:
		return X86_OPERAND_SIZE;
	case 0x67:
		return X86_ADDRESS_SIZE;
	case 0xf0:
		return X86_LOCK;
	case 0xf2:
		return X86_REPNE;
	case 0xf3:
		return X86_REP;
	default:
		return 0;
	}
}

/* Returns the first byte after the prefixes. */
static unsigned read_prefixes(struct cursor *code, struct x86_encoding *encoding)
{
	unsigned byte, prefix;

	while ((prefix = prefix_of(byte = cursor_uint(code, 1)))) {
		if (encoding->prefixes & X86_REX)
			encoding->prefixes = (encoding->prefixes & ~X86_REX) | X86_STRAY_REX;
		encoding->prefixes |= prefix;
		encoding->rex = prefix == X86_REX ? byte & 15 : 0;
	}
	return byte;
}

/* FIRST is c5, c4 or 62. Returns the map. These prefixes store register numbers inverted. */
static unsigned read_vector_prefix(struct cursor *code, unsigned first,
				   struct x86_encoding *encoding)
{
	static const unsigned implied[] = { 0, X86_OPERAND_SIZE, X86_REP, X86_REPNE };
	unsigned second = cursor_uint(code, 1), third = second & 0x7f;

	if (first == 0xc5)
		second = (second & 0x80) | 0x61;
	else
		third = cursor_uint(code, 1);
	encoding->prefixes |= implied[third & 3] | (first == 0x62 ? X86_EVEX : X86_VEX);
	encoding->rex = (~second >> 5 & 7) | (third & 0x80 ? X86_REX_W : 0);
	encoding->vex_register = ~third >> 3 & 15;
	if (first != 0x62) {
		encoding->vector_bytes = third & 4 ? 32 : 16;
		return second & 0x1f;
	}
	encoding->vector_bytes = 16 << (cursor_uint(code, 1) >> 5 & 3);
	/* APX has given a meaning to two bits that were fixed. */
	return third & 4 ? second & 15 : 0;
}

/* False for an encoding that is not known here. */
static bool read_opcode(struct cursor *code, struct x86_encoding *encoding)
{
	unsigned byte = read_prefixes(code, encoding), map;

	if (is_among(byte, "\xc5\xc4\x62")) {
		map = read_vector_prefix(code, byte, encoding);
		encoding->opcode = map << 8 | cursor_uint(code, 1);
		return is_among(map, "\1\2\3\5\6");
	}
	encoding->opcode = byte == 0x0f ? 0x100 | cursor_uint(code, 1) : byte;
	if (encoding->opcode == 0x138)
		encoding->opcode = 0x200 | cursor_uint(code, 1);
	else if (encoding->opcode == 0x13a)
		encoding->opcode = 0x300 | cursor_uint(code, 1);
	return byte != 0xd5;
}

static bool has_modrm(unsigned opcode)
{
	unsigned map = opcode >> 8, byte = opcode & 0xff;

	if (map == 0)
		return (byte < 0x40 && (byte & 7) < 4) || byte >> 4 == 8 ||
		       byte >> 3 == 0xd8 >> 3 ||
		       is_among(byte,
				"\x63\x69\x6b\xc0\xc1\xc6\xc7\xd0\xd1\xd2\xd3\xf6\xf7\xfe\xff");
	return map > 1 ||
	       !(byte >> 3 == 0x30 >> 3 || byte >> 4 == 8 || byte >> 3 == 0xc8 >> 3 ||
		 is_among(byte, "\x05\x06\x07\x08\x09\x0b\x0e\x77\xa0\xa1\xa2\xa8\xa9\xaa"));
}

static int64_t read_signed(struct cursor *code, unsigned size_bytes)
{
	return size_bytes ? signed_bits(cursor_uint(code, size_bytes), 0, 8 * size_bytes) : 0;
}

static void read_address(struct cursor *code, struct x86_encoding *encoding)
{
	static const unsigned displacement_bytes[] = { 0, 1, 4 };
	unsigned mode = encoding->modrm >> 6, base = encoding->modrm & 7;

	if (mode == 3)
		return;
	encoding->has_memory_operand = true;
	if (base == 4) {
		unsigned sib = cursor_uint(code, 1);

		encoding->has_index = (sib >> 3 & 7) != 4 || (encoding->rex & X86_REX_X);
		base = sib & 7;
	}
	if (mode == 0 && base == 5) {
		encoding->base = X86_NO_BASE;
		encoding->displacement = read_signed(code, 4);
		return;
	}
	encoding->base = base + (encoding->rex & X86_REX_B ? 8 : 0);
	encoding->displacement = read_signed(code, displacement_bytes[mode]);
}

static unsigned immediate_bytes(const struct x86_encoding *encoding)
{
	bool is_wide = encoding->rex & X86_REX_W, is_test = x86_extension(encoding) < 2;
	unsigned full = (encoding->prefixes & X86_OPERAND_SIZE) && !is_wide ? 2 : 4;
	unsigned byte = encoding->opcode & 0xff;

	switch (encoding->opcode) {
	case 0x00 ... 0x3f:
		return (byte & 7) == 5 ? full : (byte & 7) == 4 ? 1 : 0;
	case 0x70 ... 0x7f:
	case 0xb0 ... 0xb7:
	case 0xe0 ... 0xe7:
	case 0x300 ... 0x3ff:
		return 1;
	case 0xa0 ... 0xa3:
		return encoding->prefixes & X86_ADDRESS_SIZE ? 4 : 8;
	case 0xb8 ... 0xbf:
		return is_wide ? 8 : full;
	case 0xc2:
	case 0xca:
		return 2;
	case 0xc8:
		return 3;
	case 0xe8:
	case 0xe9:
	case 0x180 ... 0x18f:
		return 4;
	case 0xf6:
		return is_test ? 1 : 0;
	case 0xf7:
		return is_test ? full : 0;
	default:
		break;
	}
	if (encoding->opcode >> 8 > 1)
		return 0;
	if (encoding->opcode >> 8 == 1)
		return is_among(byte, "\x0f\x70\x71\x72\x73\xa4\xac\xba\xc2\xc4\xc5\xc6") ? 1 : 0;
	if (is_among(byte, "\x68\x69\x81\xa9\xc7"))
		return full;
	return is_among(byte, "\x6a\x6b\x80\x83\xa8\xc0\xc1\xc6\xcd\xeb") ? 1 : 0;
}

bool x86_encoding_read(const uint8_t *code, size_t code_bytes, struct x86_encoding *encoding)
{
	struct cursor cursor = cursor_over(code, min_u64(code_bytes, MAX_INSTRUCTION_BYTES));
	bool is_known;

	*encoding = (struct x86_encoding){ .vector_bytes = 16 };
	is_known = read_opcode(&cursor, encoding);
	if (has_modrm(encoding->opcode))
		encoding->modrm = cursor_uint(&cursor, 1);
	encoding->has_opcode = !cursor.failed;
	if (has_modrm(encoding->opcode))
		read_address(&cursor, encoding);
	encoding->immediate = read_signed(&cursor, immediate_bytes(encoding));
	encoding->size_bytes = min_u64(code_bytes, MAX_INSTRUCTION_BYTES) - cursor_left(&cursor);
	return is_known && !cursor.failed && !(encoding->opcode == 0x8f && x86_extension(encoding));
}
