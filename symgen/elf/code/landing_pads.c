/* .eh_frame points each function to a table of its calls, with the landing pad of each. */
#include "symgen/elf/code/landing_pads.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "schema/base/cursor.h"
#include "schema/base/memory.h"

struct unwind_section {
	Elf_Data *data;
	uint64_t vaddr;
};

/* How the entries that share one CIE write their pointers. */
struct cie_encodings {
	Dwarf_Off cie_offset;
	unsigned code, table;
};

static bool section_find(const struct binary *binary, const char *name,
			 struct unwind_section *section)
{
	GElf_Shdr header = { 0 };

	section->data = elf_file_section_data(binary->file, name, &header);
	section->vaddr = header.sh_addr;
	return section->data && section->data->d_buf;
}

static uint64_t read_number(struct cursor *cursor, unsigned encoding)
{
	switch (encoding & 0x0f) {
	case DW_EH_PE_uleb128:
		return cursor_varint(cursor);
	case DW_EH_PE_udata4:
		return cursor_uint(cursor, 4);
	case DW_EH_PE_sdata4:
		return (uint64_t)(int32_t)cursor_uint(cursor, 4);
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_uint(cursor, 8);
	default:
		cursor_fail(cursor);
		return 0;
	}
}

static uint64_t read_pointer(const struct unwind_section *section, struct cursor *cursor,
			     unsigned encoding)
{
	uint64_t vaddr =
		section->vaddr + (uint64_t)(cursor->next - (const uint8_t *)section->data->d_buf);
	uint64_t number = read_number(cursor, encoding);

	if (encoding & 0xf0 & ~DW_EH_PE_pcrel)
		cursor_fail(cursor);
	return number && (encoding & DW_EH_PE_pcrel) ? vaddr + number : number;
}

static bool read_encodings(const unsigned char *identity, const struct unwind_section *frames,
			   Dwarf_Off cie_offset, struct cie_encodings *encodings)
{
	Dwarf_CFI_Entry entry;
	struct cursor cursor;
	Dwarf_Off next;

	if (dwarf_next_cfi(identity, frames->data, true, cie_offset, &next, &entry) != 0 ||
	    !dwarf_cfi_cie_p(&entry))
		return false;
	*encodings = (struct cie_encodings){ cie_offset, DW_EH_PE_absptr, DW_EH_PE_omit };
	cursor = cursor_over(entry.cie.augmentation_data, entry.cie.augmentation_data_size);
	for (const char *letter = entry.cie.augmentation; *letter; letter++) {
		if (*letter == 'R')
			encodings->code = cursor_uint(&cursor, 1);
		else if (*letter == 'L')
			encodings->table = cursor_uint(&cursor, 1);
		else if (*letter == 'P')
			read_number(&cursor, cursor_uint(&cursor, 1));
		else if (!strchr("zSBG", *letter))
			return false;
	}
	return !cursor.failed;
}

static bool add_table(const struct binary *binary, uint64_t table_vaddr, uint64_t code_vaddr,
		      struct number_list *pads)
{
	struct unwind_section tables;
	struct cursor cursor;
	uint64_t length;
	unsigned encoding;

	if (!section_find(binary, ".gcc_except_table", &tables))
		return false;
	cursor = cursor_over(tables.data->d_buf, tables.data->d_size);
	cursor_bytes(&cursor, table_vaddr - tables.vaddr);
	/* With an explicit LPStart, a function's pads may be listed in another of its tables. */
	if (cursor_uint(&cursor, 1) != DW_EH_PE_omit)
		return false;
	if (cursor_uint(&cursor, 1) != DW_EH_PE_omit)
		cursor_varint(&cursor);
	encoding = cursor_uint(&cursor, 1);
	length = cursor_varint(&cursor);
	if (cursor.failed || length > cursor_left(&cursor))
		return false;
	for (cursor.end = cursor.next + length; cursor_left(&cursor);) {
		uint64_t pad;

		read_number(&cursor, encoding); /* where the calls start */
		read_number(&cursor, encoding); /* and how far they go */
		pad = read_number(&cursor, encoding);
		cursor_varint(&cursor); /* the action */
		if (pad)
			*APPEND(pads->items, pads->count) = code_vaddr + pad;
	}
	return !cursor.failed;
}

bool landing_pads_add(const struct binary *binary, uint64_t vaddr, struct number_list *pads)
{
	const unsigned char *identity = (unsigned char *)elf_getident(binary->file->elf, NULL);
	struct cie_encodings encodings = { .cie_offset = UINT64_MAX };
	struct unwind_section frames;
	Dwarf_CFI_Entry entry;
	Dwarf_Off next = 0;
	int status;

	if (!section_find(binary, ".eh_frame", &frames))
		return false;
	while (!(status = dwarf_next_cfi(identity, frames.data, true, next, &next, &entry))) {
		uint64_t start, length, table_vaddr = 0;
		struct cursor cursor;

		if (dwarf_cfi_cie_p(&entry))
			continue;
		if (entry.fde.CIE_pointer != encodings.cie_offset &&
		    !read_encodings(identity, &frames, entry.fde.CIE_pointer, &encodings))
			return false;
		cursor = cursor_over(entry.fde.start, (size_t)(entry.fde.end - entry.fde.start));
		start = read_pointer(&frames, &cursor, encodings.code);
		length = read_number(&cursor, encodings.code);
		if (encodings.table != DW_EH_PE_omit && cursor_varint(&cursor))
			table_vaddr = read_pointer(&frames, &cursor, encodings.table);
		if (cursor.failed)
			return false;
		if (vaddr - start < length)
			return !table_vaddr || add_table(binary, table_vaddr, start, pads);
	}
	/* No exception passes through code that has no entry. */
	return status > 0;
}
