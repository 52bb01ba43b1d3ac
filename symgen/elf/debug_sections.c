#include "symgen/elf/debug_sections.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "schema/base/cursor.h"
#include "schema/base/memory.h"
#include "symgen/elf/inflate.h"

#define LARGEST_SECTION_BYTES (64ull << 30)
#define NAME_BYTES 20
#define HUGE_PAGE_BYTES (2 << 20)
/* The older .zdebug sections start with "ZLIB" and a big-endian size. */
#define GNU_HEADER_BYTES 12

/* The index in this table is the section's number in the in-memory file. */
static const char names[][NAME_BYTES] = {
	"",
	".shstrtab",
	".debug_info",
	".debug_types",
	".debug_abbrev",
	".debug_aranges",
	".debug_addr",
	".debug_line",
	".debug_line_str",
	".debug_str",
	".debug_str_offsets",
	".debug_loc",
	".debug_loclists",
	".debug_ranges",
	".debug_rnglists",
	".gnu_debugaltlink",
};
#define FIRST_DEBUG_SECTION 2

struct elf_preamble {
	Elf64_Ehdr header;
	Elf64_Shdr sections[ARRAY_SIZE(names)];
	char names[sizeof(names)];
	struct debug_sections *owner;
};

static bool read_compression(const struct elf_file *file, bool is_gnu,
			     struct packed_section *section)
{
	size_t header_bytes = is_gnu ? GNU_HEADER_BYTES : sizeof(Elf64_Chdr);
	uint8_t bytes[sizeof(Elf64_Chdr)] = { 0 };
	struct cursor header = cursor_over(bytes, header_bytes);

	if (section->file_bytes < header_bytes ||
	    !elf_file_read(file, section->file_offset, bytes, header_bytes))
		return false;
	section->file_offset += header_bytes;
	section->file_bytes -= header_bytes;
	section->method = cursor_uint(&header, is_gnu ? 4 : 8) & UINT32_MAX;
	section->size_bytes = cursor_uint(&header, 8);
	if (is_gnu) {
		section->method = memcmp(bytes, "ZLIB", 4) ? UINT32_MAX : COMPRESSED_BY_ZLIB;
		section->size_bytes = __builtin_bswap64(section->size_bytes);
	}
	return section->method && section->size_bytes <= LARGEST_SECTION_BYTES;
}

/* Leaves SECTION empty if the file has no such section. */
static bool locate(const struct elf_file *file, const char *name, struct packed_section *section,
		   struct error *err)
{
	SCOPED_FREE char *gnu_name = memory_printf(".z%s", name + 1);
	GElf_Shdr header;
	bool is_gnu = elf_file_section(file, gnu_name, &header);

	*section = (struct packed_section){ .name = name };
	if ((!is_gnu && !elf_file_section(file, name, &header)) || header.sh_type == SHT_NOBITS)
		return true;
	if (!elf_file_has_range(file, header.sh_offset, header.sh_size)) {
		error_set(err, "%s is truncated: %s lies past its end", file->path, name);
		return error_remedy(err, "Copy or unpack it again.");
	}
	section->file_offset = header.sh_offset;
	section->file_bytes = section->size_bytes = header.sh_size;
	return !(is_gnu || (header.sh_flags & SHF_COMPRESSED)) ||
	       read_compression(file, is_gnu, section) ||
	       error_set(err, "cannot inflate %s of %s: its header is damaged", name, file->path);
}

static void write_preamble(const struct elf_file *file, struct elf_preamble *preamble)
{
	gelf_getehdr(file->elf, &preamble->header);
	preamble->header.e_phoff = preamble->header.e_phnum = 0;
	preamble->header.e_shoff = offsetof(struct elf_preamble, sections);
	preamble->header.e_shentsize = sizeof(Elf64_Shdr);
	preamble->header.e_shnum = ARRAY_SIZE(names);
	preamble->header.e_shstrndx = 1;
	preamble->sections[1] = (Elf64_Shdr){ .sh_name = NAME_BYTES,
					      .sh_type = SHT_STRTAB,
					      .sh_offset = offsetof(struct elf_preamble, names),
					      .sh_size = sizeof(names) };
	memcpy(preamble->names, names, sizeof(names));
}

/* Each section gets pages of its own, so that a plain one can be mapped from the file. */
static bool lay_out(const struct elf_file *file, struct packed_section *packed,
		    struct elf_preamble *preamble, size_t *size_bytes, struct error *err)
{
	*size_bytes = HUGE_PAGE_BYTES;
	for (size_t i = FIRST_DEBUG_SECTION; i < ARRAY_SIZE(names); i++) {
		size_t offset;

		if (!locate(file, names[i], &packed[i], err))
			return false;
		offset = *size_bytes + packed[i].file_offset % (size_t)getpagesize();
		preamble->sections[i] = (Elf64_Shdr){
			.sh_name = i * NAME_BYTES,
			.sh_type = packed[i].size_bytes ? SHT_PROGBITS : SHT_NOBITS,
			.sh_offset = offset,
			.sh_size = packed[i].size_bytes,
		};
		*size_bytes = ((offset + packed[i].size_bytes) | (HUGE_PAGE_BYTES - 1)) + 1;
	}
	return true;
}

static bool map_plain(const struct elf_file *file, const struct packed_section *section)
{
	size_t before = section->file_offset % (size_t)getpagesize();

	return mmap(section->destination - before, before + section->size_bytes, PROT_READ,
		    MAP_PRIVATE | MAP_FIXED, file->fd,
		    (off_t)(section->file_offset - before)) != MAP_FAILED;
}

static bool fill(struct debug_sections *sections, const struct elf_file *file, struct error *err)
{
	struct packed_section packed[ARRAY_SIZE(names)] = { 0 };
	struct elf_preamble preamble = { .owner = sections };
	void *memory;

	write_preamble(file, &preamble);
	if (!lay_out(file, packed, &preamble, &sections->size_bytes, err))
		return false;
	memory = mmap(NULL, sections->size_bytes, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		return error_errno(err, errno, "the debug data of %s needs %zu MiB", file->path,
				   sections->size_bytes >> 20);
	sections->bytes = memcpy(memory, &preamble, sizeof(preamble));
	madvise(memory, sections->size_bytes, MADV_HUGEPAGE);
	for (size_t i = FIRST_DEBUG_SECTION; i < ARRAY_SIZE(names); i++) {
		packed[i].destination = sections->bytes + preamble.sections[i].sh_offset;
		if (packed[i].size_bytes && !packed[i].method && !map_plain(file, &packed[i]))
			return error_errno(err, errno, "cannot map %s", file->path);
	}
	return inflate_sections(file, packed, ARRAY_SIZE(packed), err);
}

struct debug_sections *debug_sections_create(const struct elf_file *file, struct error *err)
{
	SCOPED(debug_sections) sections = NEW(struct debug_sections);

	if (!fill(sections, file, err))
		return NULL;
	sections->elf = elf_memory(sections->bytes, sections->size_bytes);
	if (sections->elf)
		return TAKE(sections);
	error_set(err, "cannot read %s: %s", file->path, elf_errmsg(-1));
	return NULL;
}

void debug_sections_destroy(struct debug_sections *sections)
{
	elf_end(sections->elf);
	if (sections->bytes)
		munmap(sections->bytes, sections->size_bytes);
	free(sections);
}

struct debug_sections *debug_sections_of(Elf *elf)
{
	return ((const struct elf_preamble *)elf_rawfile(elf, NULL))->owner;
}

const Elf_Data *debug_sections_find(const struct debug_sections *sections, const char *name)
{
	for (size_t i = FIRST_DEBUG_SECTION; i < ARRAY_SIZE(names); i++) {
		const Elf_Data *data;

		if (strcmp(names[i], name) != 0)
			continue;
		data = elf_getdata(elf_getscn(sections->elf, i), NULL);
		return data && data->d_buf ? data : NULL;
	}
	return NULL;
}

bool debug_sections_exist(const struct elf_file *file)
{
	static const char *const sections[] = { ".debug_info", ".zdebug_info", ".debug_str" };
	GElf_Shdr header;

	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		if (elf_file_section(file, sections[i], &header) && header.sh_type != SHT_NOBITS)
			return true;
	}
	return false;
}
