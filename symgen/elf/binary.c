#include "symgen/elf/binary.h"

#include <errno.h>
#include <string.h>

#include "schema/base/memory.h"

/* A section that libelf cannot read would look like one that is absent or empty. */
static bool check_sections(const struct elf_file *file, struct error *err)
{
	size_t names = 0;
	GElf_Shdr header;

	elf_getshdrstrndx(file->elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		const char *name = gelf_getshdr(section, &header)
					   ? elf_strptr(file->elf, names, header.sh_name)
					   : NULL;

		if (!name)
			error_set(err, "%s is damaged: cannot read the name of section %zu",
				  file->path, elf_ndxscn(section));
		else if (header.sh_type != SHT_NOBITS &&
			 !elf_file_has_range(file, header.sh_offset, header.sh_size))
			error_set(err, "%s is truncated: %s lies past its end", file->path, name);
		else
			continue;
		return error_remedy(err, "Copy or unpack it again.");
	}
	return true;
}

static bool check(const struct elf_file *file, struct error *err)
{
	GElf_Shdr text;
	size_t segments;

	if (elf_file_section(file, ".text", &text) && text.sh_type == SHT_NOBITS) {
		error_set(err, "%s is a debug file, which holds no code", file->path);
		err->code = ENODATA;
		return error_remedy(err, "Name the program or library itself, and give the debug "
					 "file's folder with --debug-dir.");
	}
	if (elf_getphdrnum(file->elf, &segments) != 0 || !segments)
		return error_set(err, "%s is neither a program nor a shared library", file->path);
	if (!file->build_id[0]) {
		error_set(err, "%s has no build-id, so no profile could be matched to it",
			  file->path);
		return error_remedy(err, "Link it with -Wl,--build-id.");
	}
	return check_sections(file, err);
}

struct binary *binary_adopt(struct elf_file *opened, struct error *err)
{
	SCOPED(elf_file) file = opened;
	struct binary *binary;

	if (!check(file, err))
		return NULL;
	binary = NEW(struct binary);
	binary->file = TAKE(file);
	dynamic_section_read(&binary->dynamic, binary->file);
	if (binary->dynamic.soname) {
		binary->name = memory_strdup(basename(binary->dynamic.soname));
	} else {
		SCOPED_FREE char *resolved = realpath(opened->path, NULL);

		binary->name = memory_strdup(basename(resolved ?: opened->path));
	}
	return binary;
}

void binary_close(struct binary *binary)
{
	dynamic_section_release(&binary->dynamic);
	elf_file_close(binary->file);
	free(binary->name);
	free(binary);
}

bool binary_is_code(const struct binary *binary, uint64_t vaddr)
{
	GElf_Phdr segment;

	return vaddr >= sizeof(Elf64_Ehdr) && elf_file_segment(binary->file, vaddr, &segment) &&
	       (segment.p_flags & PF_X);
}

bool binary_is_read_only(const struct binary *binary, uint64_t vaddr)
{
	GElf_Phdr segment;

	return vaddr >= sizeof(Elf64_Ehdr) && elf_file_segment(binary->file, vaddr, &segment) &&
	       !(segment.p_flags & PF_W);
}
