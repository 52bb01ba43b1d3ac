#include "symgen/elf/code/machine_code.h"

#include <string.h>

static bool is_x86(const struct binary *binary)
{
	return binary->file->architecture->elf_machine == EM_X86_64;
}

static bool is_push(const uint8_t *code)
{
	const uint8_t rex_b_prefix = 0x41;
	uint8_t opcode = code[0] == rex_b_prefix ? code[1] : code[0];

	return (opcode & 0xf8) == 0x50;
}

/* The kernel emulates a push but must single-step endbr64, which costs four times as much. */
uint64_t machine_code_probe_vaddr(const struct binary *binary, uint64_t vaddr)
{
	static const uint8_t endbr64[] = { 0xf3, 0x0f, 0x1e, 0xfa };
	uint8_t code[sizeof(endbr64) + 2];

	if (is_x86(binary) &&
	    elf_file_read_vaddr(binary->file, vaddr, code, sizeof(code)) == sizeof(code) &&
	    !memcmp(code, endbr64, sizeof(endbr64)) && is_push(code + sizeof(endbr64)))
		return vaddr + sizeof(endbr64);
	return vaddr;
}

bool machine_code_read(const struct binary *binary, uint64_t vaddr, struct instruction *instruction)
{
	uint8_t code[MAX_INSTRUCTION_BYTES];

	return binary_is_code(binary, vaddr) &&
	       instruction_decode(binary->file->architecture, vaddr, code,
				  elf_file_read_vaddr(binary->file, vaddr, code, sizeof(code)),
				  instruction);
}

bool machine_code_effects(const struct binary *binary, uint64_t vaddr, struct effects *effects)
{
	uint8_t code[MAX_INSTRUCTION_BYTES];
	size_t code_bytes = elf_file_read_vaddr(binary->file, vaddr, code, sizeof(code));

	if (is_x86(binary))
		return effects_of_x86(binary->file->architecture, code, code_bytes, effects);
	return effects_of_arm64(binary->file->architecture, code, code_bytes, effects);
}

bool machine_code_branches_to(const struct binary *binary, uint64_t start, uint64_t end,
			      uint64_t target_vaddr)
{
	struct instruction instruction;

	for (uint64_t at = start; at < end && machine_code_read(binary, at, &instruction);
	     at += instruction.size_bytes) {
		if (instruction.target == target_vaddr)
			return true;
	}
	return false;
}
