#include "schema/elf/ceph_version.h"

#include <ctype.h>

#include "schema/base/cursor.h"

#define VERSION_FUNCTION "_Z19ceph_version_to_strv"
#define VERSION_CHARACTERS "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-+~_"
#define LEA_BYTES 7

/* The address that `lea offset(%rip), register` yields, or 0 if another instruction is at VADDR. */
static uint64_t lea_target(const struct elf_file *file, uint64_t vaddr)
{
	uint8_t code[LEA_BYTES];
	struct cursor cursor =
		cursor_over(code, elf_file_read_vaddr(file, vaddr, code, sizeof(code)));
	uint64_t opcode = cursor_uint(&cursor, 3);
	int32_t offset = (int32_t)cursor_uint(&cursor, 4);

	return !cursor.failed && (opcode & 0xc7fffb) == 0x058d48 ? vaddr + LEA_BYTES + offset : 0;
}

/*
 * The address that `adrp` at VADDR and the next `add` of a number to its register yield, or 0.
 * That add may be a few instructions on.
 */
static uint64_t adrp_target(const struct elf_file *file, uint64_t vaddr)
{
	uint32_t code[5] = { 0 };
	int32_t pages;

	elf_file_read_vaddr(file, vaddr, code, sizeof(code));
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

static bool find_exported(const struct elf_file *file, const char *wanted, GElf_Sym *symbol)
{
	GElf_Shdr header;
	Elf_Data *data = elf_file_section_data(file, ".dynsym", &header);

	for (int i = 0; data && gelf_getsym(data, i, symbol); i++) {
		const char *name = elf_strptr(file->elf, header.sh_link, symbol->st_name);

		if (name && symbol->st_shndx != SHN_UNDEF && !strcmp(name, wanted))
			return true;
	}
	return false;
}

/*
 * The string cannot be picked out of .rodata: other libraries' versions are there too, and the
 * linker may have made it the tail of a longer one. The function that returns it points to it.
 */
const char *ceph_version_of(const struct elf_file *file, struct arena *arena)
{
	bool is_x86 = file->architecture->elf_machine == EM_X86_64;
	const char *version = NULL;
	GElf_Sym function;

	if (!find_exported(file, VERSION_FUNCTION, &function))
		return NULL;
	for (uint64_t at = 0; at < min_u64(function.st_size, 256); at += is_x86 ? 1 : 4) {
		uint64_t vaddr = function.st_value + at;
		uint64_t target = is_x86 ? lea_target(file, vaddr) : adrp_target(file, vaddr);
		char text[64] = "";
		size_t length = target ? elf_file_read_vaddr(file, target, text, sizeof(text)) : 0;

		if (!memchr(text, '\0', length) || !looks_like_version(text))
			continue;
		if (version)
			return NULL;
		version = arena_strdup(arena, text);
	}
	return version;
}
