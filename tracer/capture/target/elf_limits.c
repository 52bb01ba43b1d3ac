#include "tracer/capture/target/elf_limits.h"

#include <string.h>
#include <sys/stat.h>

#include "schema/base/memory.h"
#include "schema/elf/elf_file.h"

/* Ceph's files have about 40 sections and 10 segments. */
#define MAX_TABLE_ENTRIES 512
#define MAX_KEPT_BYTES (256 << 10) /* of section names and notes, which libelf keeps */

static bool read_table(int fd, void *table, size_t bytes, uint64_t offset)
{
	return !bytes || pread(fd, table, bytes, (off_t)offset) == (ssize_t)bytes;
}

static uint64_t kept_of_note(uint64_t bytes)
{
	return bytes <= MAX_BUILD_ID_NOTES_BYTES ? bytes : 0;
}

static enum elf_size check_tables(int fd, const Elf64_Ehdr *header)
{
	SCOPED_FREE Elf64_Shdr *sections = memory_alloc(MAX_TABLE_ENTRIES, sizeof(*sections));
	SCOPED_FREE Elf64_Phdr *segments = memory_alloc(MAX_TABLE_ENTRIES, sizeof(*segments));
	uint64_t kept_bytes = 0;

	/* If e_shnum is 0, the real count is in the first section and can be huge. */
	if (header->e_shnum > MAX_TABLE_ENTRIES || header->e_phnum > MAX_TABLE_ENTRIES ||
	    (header->e_shoff && header->e_shstrndx >= header->e_shnum))
		return ELF_TOO_LARGE;
	if (!read_table(fd, sections, header->e_shnum * sizeof(*sections), header->e_shoff) ||
	    !read_table(fd, segments, header->e_phnum * sizeof(*segments), header->e_phoff))
		return ELF_UNUSABLE;
	for (size_t i = 0; i < header->e_shnum; i++) {
		const Elf64_Shdr *section = &sections[i];

		if (i == header->e_shstrndx) {
			if (section->sh_size > MAX_KEPT_BYTES || section->sh_flags & SHF_COMPRESSED)
				return ELF_TOO_LARGE;
			kept_bytes += section->sh_size;
		} else if (section->sh_type == SHT_NOTE) {
			kept_bytes += kept_of_note(section->sh_size);
		}
	}
	for (size_t i = 0; i < header->e_phnum; i++)
		kept_bytes +=
			segments[i].p_type == PT_NOTE ? kept_of_note(segments[i].p_filesz) : 0;
	return kept_bytes <= MAX_KEPT_BYTES ? ELF_WITHIN_LIMITS : ELF_TOO_LARGE;
}

static bool read_header(int fd, Elf64_Ehdr *header)
{
	return read_table(fd, header, sizeof(*header), 0) &&
	       !memcmp(header->e_ident, ELFMAG, SELFMAG) &&
	       header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_ident[EI_DATA] == ELFDATA2LSB;
}

enum elf_size elf_limits_check(int fd)
{
	struct stat status;
	Elf64_Ehdr header;

	if (fstat(fd, &status) == 0 && !status.st_uid)
		return ELF_WITHIN_LIMITS;
	return read_header(fd, &header) ? check_tables(fd, &header) : ELF_UNUSABLE;
}
