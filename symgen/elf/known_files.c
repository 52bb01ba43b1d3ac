#include "symgen/elf/known_files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "symgen/elf/debug_sections.h"

void pool_truncate(struct pool *pool, size_t count)
{
	while (pool->count > count)
		scoped_close(&pool->files[--pool->count]->fd);
}

void pool_release(struct pool *pool)
{
	pool_truncate(pool, 0);
	free((void *)pool->files);
	string_list_release(&pool->debug_folders);
	server_release(&pool->server);
	arena_release(&pool->arena);
}

struct elf_file *pool_file_open(const struct pool_file *file, struct error *err)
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

struct binary *pool_file_open_binary(const struct pool_file *file, struct error *err)
{
	struct elf_file *elf = pool_file_open(file, err);

	return elf ? binary_adopt(elf, err) : NULL;
}

static bool describe(struct pool *pool, struct pool_file *file, struct error *err)
{
	struct elf_file *elf = pool_file_open(file, err);
	SCOPED(binary) binary = NULL;

	if (!elf)
		return false;
	file->build_id = arena_strdup(&pool->arena, elf->build_id);
	file->architecture = elf->architecture;
	file->has_dwarf = elf->build_id[0] && debug_sections_exist(elf);
	binary = binary_adopt(elf, err);
	file->name = binary ? arena_strdup(&pool->arena, binary->name) : NULL;
	return file->name || file->has_dwarf;
}

struct pool_file *pool_add(struct pool *pool, const char *path, int fd, const char *origin,
			   struct error *err)
{
	struct pool_file file = { .path = path, .fd = fd, .origin = origin };

	if (!describe(pool, &file, err)) {
		scoped_close(&fd);
		return NULL;
	}
	file.path = arena_strdup(&pool->arena, path);
	return *APPEND(pool->files, pool->count) = arena_copy(&pool->arena, &file, sizeof(file));
}

struct pool_file *pool_find_binary(const struct pool *pool, const char *build_id)
{
	for (size_t i = 0; i < pool->count; i++) {
		if (pool->files[i]->name && !strcmp(pool->files[i]->build_id, build_id))
			return pool->files[i];
	}
	return NULL;
}
