#include "schema/elf/markers.h"

#include <string.h>

#include "schema/base/memory.h"

#define WINDOW_BYTES (256 << 10)

static enum marker_result unknown(const char *why, struct error *err)
{
	error_set(err, "%s", why);
	return MARKER_UNKNOWN;
}

static enum marker_result search_range(const struct markers *markers, const struct elf_file *file,
				       uint64_t file_offset, uint64_t size_bytes, struct error *err)
{
	SCOPED_FREE char *window = NULL;
	size_t overlap = 0;

	if (!elf_file_has_range(file, file_offset, size_bytes))
		return unknown("it is truncated: its read-only data lies past its end", err);
	for (size_t i = 0; i < markers->count; i++)
		overlap = max_u64(overlap, strlen(markers->texts[i]));
	window = memory_resize(NULL, WINDOW_BYTES + overlap, 1);
	for (uint64_t done = 0; done < size_bytes; done += WINDOW_BYTES) {
		size_t size = min_u64(WINDOW_BYTES + overlap, size_bytes - done);

		if (!elf_file_read(file, file_offset + done, window, size))
			return unknown("its read-only data cannot be read", err);
		for (size_t i = 0; i < markers->count; i++) {
			if (memmem(window, size, markers->texts[i], strlen(markers->texts[i])))
				return MARKER_FOUND;
		}
	}
	return MARKER_ABSENT;
}

/* A program runs just as well without its section table. */
static enum marker_result search_segments(const struct markers *markers,
					  const struct elf_file *file, struct error *err)
{
	enum marker_result result = MARKER_ABSENT;
	uint64_t searched_bytes = 0;
	GElf_Phdr segment;

	for (int i = 0; result == MARKER_ABSENT && gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W))
			continue;
		if (segment.p_filesz > MARKERS_MAX_SEARCHED_BYTES - searched_bytes)
			return unknown("it is too large to search", err);
		if (segment.p_filesz < segment.p_memsz)
			return unknown("it lacks its read-only data, as a debug file does", err);
		searched_bytes += segment.p_filesz;
		result = search_range(markers, file, segment.p_offset, segment.p_filesz, err);
	}
	if (!searched_bytes)
		return unknown("it has no .rodata, and loads nothing read-only", err);
	return result;
}

enum marker_result markers_search(const struct markers *markers, const struct elf_file *file,
				  struct error *err)
{
	GElf_Shdr header;

	if (!elf_file_section(file, ".rodata", &header))
		return search_segments(markers, file, err);
	if (header.sh_type == SHT_NOBITS)
		return unknown("it lacks its read-only data, as a debug file does", err);
	if (header.sh_size > MARKERS_MAX_SEARCHED_BYTES)
		return unknown("it is too large to search", err);
	return search_range(markers, file, header.sh_offset, header.sh_size, err);
}

bool markers_section_contains(const struct elf_file *file, const char *section, const char *text)
{
	struct error ignored;
	GElf_Shdr header;

	return elf_file_section(file, section, &header) && header.sh_type != SHT_NOBITS &&
	       search_range(&(struct markers){ &text, 1 }, file, header.sh_offset, header.sh_size,
			    &ignored) == MARKER_FOUND;
}
