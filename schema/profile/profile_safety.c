#include "schema/profile/profile_safety.h"

#include <inttypes.h>

#include "schema/base/cursor.h"
#include "schema/elf/safe_instructions.h"
#include "schema/elf/x86_encoding.h"

/* Arm promises progress only to exclusive sequences that are no longer than this. */
#define MAX_EXCLUSIVE_BYTES 128

static enum instruction_class class_at(const struct elf_file *elf, uint64_t file_offset)
{
	uint8_t code[MAX_INSTRUCTION_BYTES];
	size_t length = sizeof(code);

	while (length && !elf_file_is_code(elf, file_offset, length))
		length--;
	if (!elf_file_read(elf, file_offset, code, length))
		return INSTRUCTION_UNSAFE;
	return instruction_classify(elf->architecture, code, length);
}

/* A trap between an exclusive load and its store makes the store fail, and the loop endless. */
static bool follows_exclusive_load(const struct elf_file *elf, uint64_t file_offset)
{
	uint32_t word;

	for (uint64_t back = 4; back <= min_u64(MAX_EXCLUSIVE_BYTES, file_offset) &&
				elf_file_is_code(elf, file_offset - back, sizeof(word)) &&
				elf_file_read(elf, file_offset - back, &word, sizeof(word));
	     back += 4) {
		bool is_casp = (word & 0xbfa00000) == 0x08200000;
		bool is_jump =
			(word & 0xfc000000) == 0x14000000 || (word & 0xfe000000) == 0xd6000000;

		if ((word & 0x3f800000) == 0x08000000 && !is_casp)
			return word & 1 << 22;
		if (is_jump)
			break;
	}
	return false;
}

static bool refuse(uint64_t file_offset, struct error *err)
{
	return error_set(err,
			 "the instruction at offset 0x%" PRIx64 " is not known to be safe to probe",
			 file_offset);
}

bool site_check_safe(const struct elf_file *elf, uint64_t file_offset, struct error *err)
{
	bool is_arm64 = elf->architecture->elf_machine == EM_AARCH64;

	if ((is_arm64 && file_offset % 4) || !instruction_class_is_safe(class_at(elf, file_offset)))
		return refuse(file_offset, err);
	if (is_arm64 && follows_exclusive_load(elf, file_offset))
		return error_set(
			err,
			"the instruction at offset 0x%" PRIx64
			" follows an exclusive load, whose loop a probe would make endless",
			file_offset);
	return true;
}

bool probe_check_safe(const struct profile *profile, const struct probe *probe,
		      const struct elf_file *elf, struct error *err)
{
	for (const struct site *site = probe->sites; site < probe->sites + probe->site_count;
	     site++) {
		if (elf && !site_check_safe(elf, site->file_offset, err))
			return false;
		if (instruction_classify(profile->architecture, site->bytes, site->byte_count) ==
		    INSTRUCTION_UNSAFE)
			return refuse(site->file_offset, err);
	}
	return true;
}

/* The C library enables the shadow stack only if all of a process's files have this property. */
static bool allows_shadow_stack(const struct elf_file *elf)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_file_section(elf, ".note.gnu.property", &header);
	size_t offset = 0, name, description;
	Elf_Data *data;
	GElf_Nhdr note;

	if (!section || header.sh_type != SHT_NOTE)
		return false;
	/* Any user can map a file with a huge note. Assume the property, and do not read it. */
	if (header.sh_size > MAX_BUILD_ID_NOTES_BYTES)
		return true;
	data = elf_getdata(section, NULL);
	while (data && (offset = gelf_getnote(data, offset, &note, &name, &description))) {
		struct cursor properties =
			cursor_over((char *)data->d_buf + description, note.n_descsz);

		while (note.n_type == NT_GNU_PROPERTY_TYPE_0 && cursor_left(&properties)) {
			uint64_t type = cursor_uint(&properties, 4),
				 size_bytes = cursor_uint(&properties, 4);

			if (type == GNU_PROPERTY_X86_FEATURE_1_AND)
				return cursor_uint(&properties, 4) &
				       GNU_PROPERTY_X86_FEATURE_1_SHSTK;
			cursor_bytes(&properties, (size_bytes + 7) / 8 * 8);
		}
	}
	return false;
}

bool site_may_break_shadow_stack(const struct elf_file *elf, uint64_t file_offset)
{
	return elf->architecture->elf_machine == EM_X86_64 &&
	       class_at(elf, file_offset) == INSTRUCTION_CALL && allows_shadow_stack(elf);
}
