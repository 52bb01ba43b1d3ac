#include "symgen/elf/needed_library.h"

#include <string.h>

#include "symgen/elf/file_path.h"

struct search {
	const struct binary *user;
	const char *name;
	const char *folder; /* the user's */
	const char *root;   /* without a final slash; the folder itself if it is in no root */
	struct binary *found;
};

static const char *last_component(const char *folder, const char *name)
{
	size_t length = strlen(name);
	const char *last = NULL;

	for (const char *at = folder; (at = strstr(at, name)); at++) {
		if (at[length] == '/' || !at[length])
			last = at;
	}
	return last;
}

static char *root_of(const char *folder)
{
	static const char *const tops[] = { "/usr", "/lib", "/lib64", "/bin", "/sbin" };

	for (size_t i = 0; i < ARRAY_SIZE(tops); i++) {
		const char *top = last_component(folder, tops[i]);

		if (top)
			return memory_printf("%.*s", (int)(top - folder), folder);
	}
	return memory_strdup(folder);
}

static struct binary *open_if_suitable(const struct search *search, const char *path)
{
	struct error ignored;
	struct elf_file *file = elf_file_open(path, &ignored);
	SCOPED(binary) library = file ? binary_adopt(file, &ignored) : NULL;

	if (!library || library->file->architecture != search->user->file->architecture)
		return NULL;
	return TAKE(library);
}

static void try_folder(struct search *search, const char *start, const char *rest)
{
	SCOPED_FREE char *path = memory_printf("%s%s/%s", start, rest, search->name);
	SCOPED_FREE char *target = file_path_follow(path, search->root);

	if (!search->found)
		search->found = open_if_suitable(search, target);
}

static const char *after_prefix(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

static void try_runpath(struct search *search)
{
	SCOPED_FREE char *copy = memory_strdup(search->user->runpath ?: "");
	char *entries = copy;

	for (const char *entry; (entry = strsep(&entries, ":"));) {
		const char *near =
			after_prefix(entry, "$ORIGIN") ?: after_prefix(entry, "${ORIGIN}");
		/* A build tree's binaries name their libraries by the tree's own place. */
		const char *inside = after_prefix(entry, search->root);

		if (near)
			try_folder(search, search->folder, near);
		else if (entry[0] == '/')
			try_folder(search, search->root,
				   inside && inside[0] == '/' ? inside : entry);
	}
}

static void try_root(struct search *search)
{
	static const char *const folders[] = { "/usr/lib64", "/usr/lib", "/lib64", "/lib" };

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		SCOPED_FREE char *plain = memory_printf("%s%s", search->root, folders[i]);
		SCOPED_FREE char *multiarch = memory_printf("%s/%s-linux-gnu", plain,
							    search->user->file->architecture->name);

		try_folder(search, multiarch, "");
		try_folder(search, multiarch, "/ceph");
		try_folder(search, plain, "");
		try_folder(search, plain, "/ceph");
	}
}

static const char *origin_of(const struct pool *pool, const struct binary *binary)
{
	const struct pool_file *file = pool_find_binary(pool, binary->file->build_id);

	return file ? file->origin : NULL;
}

/* With IS_OWN it must be of ORIGIN, and otherwise not be known to be of another. */
static const struct pool_file *find_in_pool(const struct search *search, const struct pool *pool,
					    const char *origin, bool is_own, struct error *err)
{
	const struct pool_file *found = NULL;

	error_set(err, "not found");
	for (size_t i = 0; i < pool->count; i++) {
		const struct pool_file *file = pool->files[i];

		if (!file->name || strcmp(file->name, search->name) != 0 ||
		    file->architecture != search->user->file->architecture)
			continue;
		if (origin && file->origin ? strcmp(origin, file->origin) != 0 : is_own) {
			error_set(err, "given only in another version");
		} else if (found && strcmp(found->build_id, file->build_id) != 0) {
			error_set(err, "two builds of it were given");
			return NULL;
		} else {
			found = file;
		}
	}
	return found;
}

struct binary *library_find(const struct binary *binary, const char *name, const struct pool *pool,
			    bool *is_assumed, struct error *err)
{
	SCOPED_FREE char *folder = file_path_folder(binary->file->path);
	SCOPED_FREE char *root = root_of(folder);
	struct search search = { .user = binary, .name = name, .folder = folder, .root = root };
	const char *origin = origin_of(pool, binary);
	const struct pool_file *file = find_in_pool(&search, pool, origin, true, err);

	*is_assumed = false;
	if (file)
		return pool_file_open_binary(file, err);
	/* A file from a package or a server lies in no folder. */
	if (access(binary->file->path, F_OK) == 0) {
		try_runpath(&search);
		try_folder(&search, folder, "");
		try_folder(&search, folder, "/ceph");
		try_root(&search);
	}
	file = search.found ? NULL : find_in_pool(&search, pool, origin, false, err);
	*is_assumed = file && (origin || file->origin);
	return file ? pool_file_open_binary(file, err) : search.found;
}
