#include "symgen/elf/needed_library.h"

#include <string.h>

#include "symgen/elf/file_path.h"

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

/* The root file system that FOLDER is in, without a final slash; or else FOLDER itself. */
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

static struct binary *open_if_suitable(const struct binary *user, const char *path)
{
	struct error ignored;
	struct elf_file *file = elf_file_open(path, &ignored);
	SCOPED(binary) library = file ? binary_adopt(file, &ignored) : NULL;

	if (!library || library->file->architecture != user->file->architecture)
		return NULL;
	return TAKE(library);
}

static struct binary *find_on_disk(const struct binary *user, const char *name)
{
	SCOPED_FREE char *folder = file_path_folder(user->file->path);
	SCOPED_FREE char *root = root_of(folder);
	RELEASED_BY(library_path_release) struct library_path path = { .root = root };
	struct binary *library = NULL;
	size_t position = 0;

	/* A file from a package or a server lies in no folder. */
	if (access(user->file->path, F_OK) != 0)
		return NULL;
	library_path_add(&path, user->dynamic.runpath ?: user->dynamic.rpath, folder);
	library_path_add(&path, "$ORIGIN:$ORIGIN/ceph:/usr/lib64:/usr/lib64/ceph", folder);
	library_path_add_prefix(&path, "/usr", user->file->architecture, true);
	library_path_add(&path, "/lib64:/lib64/ceph", folder);
	library_path_add_prefix(&path, "", user->file->architecture, true);
	for (char *file; !library && (file = library_path_find(&path, name, &position)); free(file))
		library = open_if_suitable(user, file);
	return library;
}

/* Finds the known file NAME from ORIGIN. Without IS_OWN, a NULL origin matches any other. */
static const struct known_file *find_known(const struct known_files *known,
					   const struct binary *user, const char *name,
					   const char *origin, bool is_own, struct error *err)
{
	const struct known_file *found = NULL;

	error_set(err, "not found");
	for (size_t i = 0; i < known->count; i++) {
		const struct known_file *file = known->files[i];

		if (!file->name || strcmp(file->name, name) != 0 ||
		    file->architecture != user->file->architecture)
			continue;
		if (origin && file->origin ? strcmp(origin, file->origin) != 0 : is_own) {
			error_set(err, "only another version of it was given");
		} else if (found && strcmp(found->build_id, file->build_id) != 0) {
			error_set(err, "two builds of it were given");
			return NULL;
		} else {
			found = file;
		}
	}
	return found;
}

struct binary *library_find(const struct binary *binary, const char *name,
			    const struct known_files *known, bool *is_assumed, struct error *err)
{
	const struct known_file *own = known_files_find_binary(known, binary->file->build_id);
	const char *origin = own ? own->origin : NULL;
	const struct known_file *file = find_known(known, binary, name, origin, true, err);
	struct binary *on_disk = file ? NULL : find_on_disk(binary, name);

	*is_assumed = false;
	if (!file && !on_disk) {
		file = find_known(known, binary, name, origin, false, err);
		*is_assumed = file && (origin || file->origin);
	}
	return file ? known_file_open_binary(file, err) : on_disk;
}
