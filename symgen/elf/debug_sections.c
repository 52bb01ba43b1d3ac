#include "symgen/elf/debug_sections.h"

#include <errno.h>
#include <stdio.h>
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

/* A section's number in the image is its place here. */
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

struct start {
	Elf64_Ehdr header;
	Elf64_Shdr sections[ARRAY_SIZE(names)];
	char names[sizeof(names)];
	struct debug_image *image;
};

static bool read_compression(const struct elf_file *file, bool is_gnu, struct packed_section *part)
{
	size_t header_bytes = is_gnu ? GNU_HEADER_BYTES : sizeof(Elf64_Chdr);
	uint8_t bytes[sizeof(Elf64_Chdr)] = { 0 };
	struct cursor header = cursor_over(bytes, header_bytes);

	if (part->file_bytes < header_bytes ||
	    !elf_file_read(file, part->file_offset, bytes, header_bytes))
		return false;
	part->file_offset += header_bytes;
	part->file_bytes -= header_bytes;
	part->method = cursor_uint(&header, is_gnu ? 4 : 8) & UINT32_MAX;
	part->size_bytes = cursor_uint(&header, 8);
	if (is_gnu) {
		part->method = memcmp(bytes, "ZLIB", 4) ? UINT32_MAX : COMPRESSED_BY_ZLIB;
		part->size_bytes = __builtin_bswap64(part->size_bytes);
	}
	return part->method && part->size_bytes <= LARGEST_SECTION_BYTES;
}

/* Leaves PART empty if the file has no such section. */
static bool locate(const struct elf_file *file, const char *name, struct packed_section *part,
		   struct error *err)
{
	SCOPED_FREE char *gnu_name = memory_printf(".z%s", name + 1);
	GElf_Shdr header;
	bool is_gnu = elf_file_section(file, gnu_name, &header);

	*part = (struct packed_section){ .name = name };
	if ((!is_gnu && !elf_file_section(file, name, &header)) || header.sh_type == SHT_NOBITS)
		return true;
	if (!elf_file_has_range(file, header.sh_offset, header.sh_size)) {
		error_set(err, "%s is truncated: %s lies past its end", file->path, name);
		return error_remedy(err, "Copy or unpack it again.");
	}
	part->file_offset = header.sh_offset;
	part->file_bytes = part->size_bytes = header.sh_size;
	return !(is_gnu || (header.sh_flags & SHF_COMPRESSED)) ||
	       read_compression(file, is_gnu, part) ||
	       error_set(err, "cannot inflate %s of %s: its header is damaged", name, file->path);
}

static void write_start(const struct elf_file *file, struct start *start)
{
	gelf_getehdr(file->elf, &start->header);
	start->header.e_phoff = start->header.e_phnum = 0;
	start->header.e_shoff = offsetof(struct start, sections);
	start->header.e_shentsize = sizeof(Elf64_Shdr);
	start->header.e_shnum = ARRAY_SIZE(names);
	start->header.e_shstrndx = 1;
	start->sections[1] = (Elf64_Shdr){ .sh_name = NAME_BYTES,
					   .sh_type = SHT_STRTAB,
					   .sh_offset = offsetof(struct start, names),
					   .sh_size = sizeof(names) };
	memcpy(start->names, names, sizeof(names));
}

/* Each section gets pages of its own, so that a plain one can be mapped from the file. */
static bool lay_out(const struct elf_file *file, struct packed_section *parts, struct start *start,
		    size_t *size_bytes, struct error *err)
{
	*size_bytes = HUGE_PAGE_BYTES;
	for (size_t i = FIRST_DEBUG_SECTION; i < ARRAY_SIZE(names); i++) {
		size_t offset;

		if (!locate(file, names[i], &parts[i], err))
			return false;
		offset = *size_bytes + parts[i].file_offset % (size_t)getpagesize();
		start->sections[i] = (Elf64_Shdr){
			.sh_name = i * NAME_BYTES,
			.sh_type = parts[i].size_bytes ? SHT_PROGBITS : SHT_NOBITS,
			.sh_offset = offset,
			.sh_size = parts[i].size_bytes,
		};
		*size_bytes = ((offset + parts[i].size_bytes) | (HUGE_PAGE_BYTES - 1)) + 1;
	}
	return true;
}

static bool map_plain(const struct elf_file *file, const struct packed_section *part)
{
	size_t before = part->file_offset % (size_t)getpagesize();

	return mmap(part->destination - before, before + part->size_bytes, PROT_READ,
		    MAP_PRIVATE | MAP_FIXED, file->fd,
		    (off_t)(part->file_offset - before)) != MAP_FAILED;
}

static bool fill(struct debug_image *image, const struct elf_file *file, struct error *err)
{
	struct packed_section parts[ARRAY_SIZE(names)] = { 0 };
	struct start start = { .image = image };
	void *memory;

	write_start(file, &start);
	if (!lay_out(file, parts, &start, &image->size_bytes, err))
		return false;
	memory = mmap(NULL, image->size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		      -1, 0);
	if (memory == MAP_FAILED)
		return error_errno(err, errno, "the debug data of %s needs %zu MiB", file->path,
				   image->size_bytes >> 20);
	image->bytes = memcpy(memory, &start, sizeof(start));
	madvise(memory, image->size_bytes, MADV_HUGEPAGE);
	for (size_t i = FIRST_DEBUG_SECTION; i < ARRAY_SIZE(names); i++) {
		parts[i].destination = image->bytes + start.sections[i].sh_offset;
		if (parts[i].size_bytes && !parts[i].method && !map_plain(file, &parts[i]))
			return error_errno(err, errno, "cannot map %s", file->path);
	}
	return inflate_sections(file, parts, ARRAY_SIZE(parts), err);
}

struct debug_image *debug_image_create(const struct elf_file *file, struct error *err)
{
	SCOPED(debug_image) image = NEW(struct debug_image);

	if (!fill(image, file, err))
		return NULL;
	image->elf = elf_memory(image->bytes, image->size_bytes);
	if (image->elf)
		return TAKE(image);
	error_set(err, "cannot read %s: %s", file->path, elf_errmsg(-1));
	return NULL;
}

void debug_image_destroy(struct debug_image *image)
{
	elf_end(image->elf);
	if (image->bytes)
		munmap(image->bytes, image->size_bytes);
	free(image);
}

struct debug_image *debug_image_of(Elf *elf)
{
	return ((const struct start *)elf_rawfile(elf, NULL))->image;
}

const Elf_Data *debug_image_section(const struct debug_image *image, const char *name)
{
	for (size_t i = FIRST_DEBUG_SECTION; i < ARRAY_SIZE(names); i++) {
		const Elf_Data *data;

		if (strcmp(names[i], name) != 0)
			continue;
		data = elf_getdata(elf_getscn(image->elf, i), NULL);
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
