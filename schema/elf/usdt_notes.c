#include "schema/elf/usdt_notes.h"

#include <inttypes.h>

#include "schema/base/cursor.h"
#include "schema/base/memory.h"

#define NOTE_OWNER "stapsdt"
#define NOTE_TYPE 3
#define SEMAPHORE_BYTES 2
#define SMALLEST_PAGE_BYTES 4096

static const char *take_text(struct cursor *cursor)
{
	return cursor_bytes(cursor, strnlen((const char *)cursor->next, cursor_left(cursor)) + 1);
}

/*
 * prelink moves a file's addresses, but not those in the notes. .stapsdt.base gives the distance.
 */
static void add_note(struct usdt_notes *notes, const struct elf_file *file, uint64_t base_vaddr,
		     struct cursor cursor)
{
	struct usdt_note note = { .vaddr = cursor_uint(&cursor, 8) };
	uint64_t noted_base = cursor_uint(&cursor, 8);
	uint64_t moved = base_vaddr && noted_base ? base_vaddr - noted_base : 0;
	GElf_Phdr segment;

	note.semaphore_vaddr = cursor_uint(&cursor, 8);
	note.provider = take_text(&cursor);
	note.name = take_text(&cursor);
	note.arguments = take_text(&cursor);
	if (cursor.failed || note.vaddr < sizeof(Elf64_Ehdr))
		return;
	note.vaddr += moved;
	note.semaphore_vaddr += note.semaphore_vaddr ? moved : 0;
	if (!elf_file_segment(file, note.vaddr, &segment) || !(segment.p_flags & PF_X))
		return;
	note.file_offset = note.vaddr - segment.p_vaddr + segment.p_offset;
	*APPEND(notes->items, notes->count) = note;
}

void usdt_notes_load(struct usdt_notes *notes, const struct elf_file *file)
{
	GElf_Shdr header;
	uint64_t base_vaddr = elf_file_section(file, ".stapsdt.base", &header) ? header.sh_addr : 0;
	Elf_Scn *section = elf_file_section(file, ".note.stapsdt", &header);
	Elf_Data *data = section && header.sh_type == SHT_NOTE ? elf_getdata(section, NULL) : NULL;
	size_t offset = 0, name, description;
	GElf_Nhdr note;

	while (data && (offset = gelf_getnote(data, offset, &note, &name, &description))) {
		const uint8_t *bytes = data->d_buf;

		if (note.n_type == NOTE_TYPE && note.n_namesz == sizeof(NOTE_OWNER) &&
		    !memcmp(bytes + name, NOTE_OWNER, sizeof(NOTE_OWNER)))
			add_note(notes, file, base_vaddr,
				 cursor_over(bytes + description, note.n_descsz));
	}
}

void usdt_notes_release(struct usdt_notes *notes)
{
	free(notes->items);
	*notes = (struct usdt_notes){ 0 };
}

/* The kernel increments the semaphore in the first writable mapping of its page of the file. */
static bool is_mapped_earlier(const struct elf_file *file, const GElf_Phdr *own,
			      uint64_t file_offset)
{
	uint64_t page_bytes = file->architecture == architecture_native() ? (uint64_t)getpagesize()
									  : SMALLEST_PAGE_BYTES;
	uint64_t page = file_offset / page_bytes;
	GElf_Phdr other;

	for (int i = 0; gelf_getphdr(file->elf, i, &other); i++) {
		if (other.p_type == PT_LOAD && (other.p_flags & PF_W) && other.p_filesz &&
		    other.p_vaddr - other.p_offset != own->p_vaddr - own->p_offset &&
		    other.p_vaddr < own->p_vaddr && other.p_offset / page_bytes <= page &&
		    page <= (other.p_offset + other.p_filesz - 1) / page_bytes)
			return true;
	}
	return false;
}

bool usdt_note_semaphore(const struct usdt_note *note, const struct elf_file *file,
			 uint64_t *file_offset, struct error *err)
{
	GElf_Phdr segment;

	*file_offset = 0;
	if (!note->semaphore_vaddr)
		return true;
	if (elf_file_segment(file, note->semaphore_vaddr, &segment) && (segment.p_flags & PF_W))
		*file_offset = note->semaphore_vaddr - segment.p_vaddr + segment.p_offset;
	if (!*file_offset || *file_offset % SEMAPHORE_BYTES || *file_offset > UINT32_MAX) {
		error_set(err,
			  "the semaphore at 0x%" PRIx64
			  " is not a word of the file's writable data",
			  note->semaphore_vaddr);
		return error_remedy(err, "Define it with __attribute__((section(\".probes\"))).");
	}
	if (!is_mapped_earlier(file, &segment, *file_offset))
		return true;
	error_set(err, "two writable segments share the semaphore's page of the file, so the "
		       "kernel would count in the wrong one");
	return error_remedy(err, "Link with GNU ld, or with -Wl,-z,separate-loadable-segments.");
}
