/* The file is read, never mapped: one that shrinks under us must not raise SIGBUS. */
#include "schema/elf/elf_file.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "schema/base/memory.h"

static void take_build_id(struct elf_file *file, Elf_Data *notes)
{
	size_t offset = 0, name, description;
	GElf_Nhdr note;

	while (notes && (offset = gelf_getnote(notes, offset, &note, &name, &description))) {
		const uint8_t *bytes = notes->d_buf;

		if (note.n_type != NT_GNU_BUILD_ID || note.n_namesz != sizeof("GNU") ||
		    memcmp(bytes + name, "GNU", sizeof("GNU")) != 0 ||
		    note.n_descsz > BUILD_ID_MAX_BYTES)
			continue;
		for (size_t i = 0; i < note.n_descsz; i++)
			sprintf(file->build_id + 2 * i, "%02x", bytes[description + i]);
	}
}

/* Sections come first, since a debug file's segments describe bytes that it does not have. */
static void find_build_id(struct elf_file *file)
{
	Elf_Scn *section = NULL;
	GElf_Phdr segment;
	GElf_Shdr header;

	while (!file->build_id[0] && (section = elf_nextscn(file->elf, section))) {
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE &&
		    header.sh_size <= MAX_BUILD_ID_NOTES_BYTES)
			take_build_id(file, elf_getdata(section, NULL));
	}
	for (int i = 0; !file->build_id[0] && gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type == PT_NOTE && segment.p_filesz <= MAX_BUILD_ID_NOTES_BYTES)
			take_build_id(file,
				      elf_getdata_rawchunk(file->elf, (int64_t)segment.p_offset,
							   segment.p_filesz, ELF_T_NHDR));
	}
}

static bool identify(struct elf_file *file, struct error *err)
{
	struct stat status;
	GElf_Ehdr header;

	if (fstat(file->fd, &status) != 0)
		return error_errno(err, errno, "cannot read %s", file->path);
	if (!S_ISREG(status.st_mode))
		return error_set(err, "%s is not a regular file", file->path);
	file->size_bytes = (uint64_t)status.st_size;
	elf_version(EV_CURRENT);
	file->elf = elf_begin(file->fd, ELF_C_READ, NULL);
	if (!file->elf || elf_kind(file->elf) != ELF_K_ELF || !gelf_getehdr(file->elf, &header))
		return error_set(err, "%s is not an ELF file", file->path);
	file->architecture = architecture_by_machine(header.e_machine);
	if (!file->architecture || header.e_ident[EI_CLASS] != ELFCLASS64 ||
	    header.e_ident[EI_DATA] != ELFDATA2LSB)
		return error_set(err, "%s is built for neither x86-64 nor little-endian arm64",
				 file->path);
	if (header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize > file->size_bytes) {
		error_set(err, "%s is truncated: its section table lies past its end", file->path);
		return error_remedy(err, "Copy or unpack it again.");
	}
	find_build_id(file);
	return true;
}

struct elf_file *elf_file_open(const char *path, struct error *err)
{
	/* Without O_NONBLOCK, a FIFO would hang before it could be refused. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0) {
		error_errno(err, errno, "cannot open %s", path);
		return NULL;
	}
	return elf_file_adopt(fd, path, err);
}

struct elf_file *elf_file_adopt(int fd, const char *path, struct error *err)
{
	struct elf_file *file = NEW(struct elf_file);

	file->fd = fd;
	file->path = memory_strdup(path);
	if (identify(file, err))
		return file;
	elf_file_close(file);
	return NULL;
}

void elf_file_close(struct elf_file *file)
{
	elf_end(file->elf);
	close(file->fd);
	free(file->path);
	free(file);
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names) != 0)
		return NULL;
	while ((section = elf_nextscn(file->elf, section))) {
		const char *found = gelf_getshdr(section, header)
					    ? elf_strptr(file->elf, names, header->sh_name)
					    : NULL;

		if (found && !strcmp(found, name))
			return section;
	}
	return NULL;
}

Elf_Data *elf_file_section_data(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = elf_file_section(file, name, header);

	return section && header->sh_type != SHT_NOBITS ? elf_getdata(section, NULL) : NULL;
}

bool elf_file_has_range(const struct elf_file *file, uint64_t file_offset, uint64_t size_bytes)
{
	return file_offset <= file->size_bytes && size_bytes <= file->size_bytes - file_offset;
}

bool elf_file_is_code(const struct elf_file *file, uint64_t file_offset, size_t length)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
		    file_offset >= segment.p_offset && length <= segment.p_filesz &&
		    file_offset - segment.p_offset <= segment.p_filesz - length)
			return true;
	}
	return false;
}

bool elf_file_read(const struct elf_file *file, uint64_t file_offset, void *bytes, size_t length)
{
	return file_offset <= file->size_bytes &&
	       pread(file->fd, bytes, length, (off_t)file_offset) == (ssize_t)length;
}

bool elf_file_segment(const struct elf_file *file, uint64_t vaddr, GElf_Phdr *segment)
{
	for (int i = 0; gelf_getphdr(file->elf, i, segment); i++) {
		if (segment->p_type == PT_LOAD && vaddr >= segment->p_vaddr &&
		    vaddr - segment->p_vaddr < segment->p_filesz)
			return true;
	}
	return false;
}

size_t elf_file_read_vaddr(const struct elf_file *file, uint64_t vaddr, void *bytes, size_t length)
{
	GElf_Phdr segment;
	uint64_t within;

	if (!elf_file_segment(file, vaddr, &segment))
		return 0;
	within = vaddr - segment.p_vaddr;
	length = min_u64(length, segment.p_filesz - within);
	return elf_file_read(file, segment.p_offset + within, bytes, length) ? length : 0;
}

bool build_id_normalize(char *text)
{
	size_t digits = 0;

	for (; isxdigit((unsigned char)text[digits]); digits++)
		text[digits] = (char)tolower(text[digits]);
	return digits && !text[digits] && digits % 2 == 0 && digits / 2 <= BUILD_ID_MAX_BYTES;
}
