#include "symgen/elf/machine_code.h"

#include <ctype.h>
#include <string.h>

#include "schema/base/cursor.h"

#define VERSION_FUNCTION "_Z19ceph_version_to_strv"
#define VERSION_CHARACTERS "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-+~_"
#define LEA_BYTES 7

static bool is_x86(const struct binary *binary)
{
	return binary->file->architecture->elf_machine == EM_X86_64;
}

static bool is_push(const uint8_t *code)
{
	const uint8_t high_registers = 0x41;

	return (code[code[0] == high_registers] & 0xf8) == 0x50;
}

/* The kernel emulates a push but must single-step endbr64, which costs four times as much. */
uint64_t machine_code_probe_vaddr(const struct binary *binary, uint64_t vaddr)
{
	static const uint8_t endbr64[] = { 0xf3, 0x0f, 0x1e, 0xfa };
	uint8_t code[sizeof(endbr64) + 2];

	if (is_x86(binary) && binary_read(binary, vaddr, code, sizeof(code)) == sizeof(code) &&
	    !memcmp(code, endbr64, sizeof(endbr64)) && is_push(code + sizeof(endbr64)))
		return vaddr + sizeof(endbr64);
	return vaddr;
}

bool machine_code_read(const struct binary *binary, uint64_t vaddr, struct instruction *instruction)
{
	uint8_t code[LONGEST_INSTRUCTION_BYTES];

	return binary_is_code(binary, vaddr) &&
	       instruction_decode(binary->file->architecture, vaddr, code,
				  binary_read(binary, vaddr, code, sizeof(code)), instruction);
}

bool machine_code_branches_to(const struct binary *binary, const struct symbol *function,
			      uint64_t target_vaddr)
{
	struct instruction instruction;

	for (uint64_t at = 0; at < function->size_bytes &&
			      machine_code_read(binary, function->vaddr + at, &instruction);
	     at += instruction.size_bytes) {
		if (instruction.target == target_vaddr)
			return true;
	}
	return false;
}

/* The address that `lea offset(%rip), register` yields, or 0 if another instruction is at VADDR. */
static uint64_t lea_target(const struct binary *binary, uint64_t vaddr)
{
	uint8_t code[LEA_BYTES];
	struct cursor cursor = cursor_over(code, binary_read(binary, vaddr, code, sizeof(code)));
	uint64_t opcode = cursor_uint(&cursor, 3);
	int32_t offset = (int32_t)cursor_uint(&cursor, 4);

	return !cursor.failed && (opcode & 0xc7fffb) == 0x058d48 ? vaddr + LEA_BYTES + offset : 0;
}

/*
 * The address that `adrp` at VADDR and the next `add` of a number to its register yield, or 0.
 * That add may be a few instructions on.
 */
static uint64_t adrp_target(const struct binary *binary, uint64_t vaddr)
{
	uint32_t code[5] = { 0 };
	int32_t pages;

	binary_read(binary, vaddr, code, sizeof(code));
	if ((code[0] & 0x9f000000) != 0x90000000)
		return 0;
	pages = (int32_t)((code[0] >> 5) << 13 | (code[0] >> 29 & 3) << 11) >> 11;
	for (size_t i = 1; i < ARRAY_SIZE(code); i++) {
		if ((code[i] & 0xffc003e0) == (0x91000000 | (code[0] & 31) << 5))
			return (vaddr & ~0xfffull) + (int64_t)pages * 4096 +
			       (code[i] >> 10 & 0xfff);
	}
	return 0;
}

static bool looks_like_version(const char *text)
{
	return isdigit((unsigned char)text[0]) && strchr(text, '.') &&
	       !text[strspn(text, VERSION_CHARACTERS)];
}

/*
 * The string cannot be picked out of .rodata: other libraries' versions are there too, and the
 * linker may have made it the tail of a longer one. The function that returns it points to it.
 */
const char *machine_code_ceph_version(const struct binary *binary, struct arena *arena)
{
	RELEASED_BY(symbol_table_release) struct symbol_table exported = { 0 };
	const struct symbol *function;
	const char *version = NULL;

	if (!symbol_table_load(&exported, binary->file, ".dynsym"))
		return NULL;
	function = symbol_table_named(&exported, VERSION_FUNCTION);
	for (uint64_t at = 0; function && at < min_u64(function->size_bytes, 256);
	     at += is_x86(binary) ? 1 : 4) {
		uint64_t target =
			(is_x86(binary) ? lea_target : adrp_target)(binary, function->vaddr + at);
		char text[64] = "";
		size_t length = target ? binary_read(binary, target, text, sizeof(text)) : 0;

		if (!memchr(text, '\0', length) || !looks_like_version(text))
			continue;
		if (version)
			return NULL;
		version = arena_strdup(arena, text);
	}
	return version;
}
