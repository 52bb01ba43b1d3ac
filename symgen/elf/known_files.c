#include "symgen/elf/known_files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "symgen/elf/debug_sections.h"

void known_files_truncate(struct known_files *known, size_t count)
{
	while (known->count > count)
		scoped_close(&known->files[--known->count]->fd);
}

void known_files_release(struct known_files *known)
{
	known_files_truncate(known, 0);
	free((void *)known->files);
	string_list_release(&known->debug_folders);
	debuginfod_servers_release(&known->servers);
	arena_release(&known->arena);
}

struct elf_file *known_file_open(const struct known_file *file, struct error *err)
{
	int copy;

	if (file->fd < 0)
		return elf_file_open(file->path, err);
	copy = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
	if (copy >= 0)
		return elf_file_adopt(copy, file->path, err);
	error_errno(err, errno, "cannot open %s", file->path);
	return NULL;
}

struct binary *known_file_open_binary(const struct known_file *file, struct error *err)
{
	struct elf_file *elf = known_file_open(file, err);

	return elf ? binary_adopt(elf, err) : NULL;
}

static bool describe(struct known_files *known, struct known_file *file, struct error *err)
{
	struct elf_file *elf = known_file_open(file, err);
	SCOPED(binary) binary = NULL;

	if (!elf)
		return false;
	file->build_id = arena_strdup(&known->arena, elf->build_id);
	file->architecture = elf->architecture;
	file->has_dwarf = elf->build_id[0] && debug_sections_exist(elf);
	binary = binary_adopt(elf, err);
	file->name = binary ? arena_strdup(&known->arena, binary->name) : NULL;
	return file->name || file->has_dwarf;
}

struct known_file *known_files_add(struct known_files *known, const char *path, int fd,
				   const char *origin, struct error *err)
{
	struct known_file file = { .path = path, .fd = fd, .origin = origin };

	if (!describe(known, &file, err)) {
		scoped_close(&fd);
		return NULL;
	}
	file.path = arena_strdup(&known->arena, path);
	return *APPEND(known->files, known->count) = arena_copy(&known->arena, &file, sizeof(file));
}

struct known_file *known_files_find_binary(const struct known_files *known, const char *build_id)
{
	for (size_t i = 0; i < known->count; i++) {
		if (known->files[i]->name && !strcmp(known->files[i]->build_id, build_id))
			return known->files[i];
	}
	return NULL;
}
