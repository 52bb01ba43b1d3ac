#include "tracer/capture/target/installed.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "tracer/capture/target/search_path.h"

static const char *const prefixes[] = { "/usr", "/usr/local" };
static const char *const library_names[] = { "librados*.so*", "librbd.so*", "libceph*.so*",
					     "librgw.so*", NULL };
static const char *const program_names[] = { "ceph*", "rados*", "rbd*", "rgw*", "neorados", NULL };
static const char *const daemon_names[] = { "ceph-osd", "ceph-mon",   "ceph-mds",      "ceph-mgr",
					    "radosgw",	"rbd-mirror", "cephfs-mirror", NULL };
static const char *const no_names[] = { NULL };

static bool matches(const char *const *patterns, const char *name)
{
	for (; *patterns; patterns++) {
		if (name[0] == (*patterns)[0] && fnmatch(*patterns, name, 0) == 0)
			return true;
	}
	return false;
}

static void find_in(struct catalog *catalog, const char *folder, const char *const *wanted,
		    const char *const *unwanted, struct file_set *set)
{
	DIR *listing = opendir(folder);
	const struct dirent *entry;

	if (!listing)
		return;
	while ((entry = readdir(listing))) {
		if (matches(wanted, entry->d_name) && !matches(unwanted, entry->d_name)) {
			SCOPED_FREE char *path = memory_printf("%s/%s", folder, entry->d_name);

			catalog_look_at_path(catalog, path, set);
		}
	}
	closedir(listing);
}

/* Packages keep libceph-common in a folder of its own. */
static void find_libraries(struct catalog *catalog, const char *folder, struct file_set *set)
{
	SCOPED_FREE char *private_folder = memory_printf("%s/ceph", folder);

	find_in(catalog, folder, library_names, no_names, set);
	find_in(catalog, private_folder, library_names, no_names, set);
}

void installed_find(struct catalog *catalog, bool with_daemons, struct file_set *set)
{
	RELEASED_BY(arena_release) struct arena paths = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		const char *prefix = prefixes[i], *machine = architecture_native()->name;

		find_libraries(catalog,
			       arena_printf(&paths, "%s/lib/%s-linux-gnu", prefix, machine), set);
		find_libraries(catalog, arena_printf(&paths, "%s/lib64", prefix), set);
		find_libraries(catalog, arena_printf(&paths, "%s/lib", prefix), set);
		find_in(catalog, arena_printf(&paths, "%s/bin", prefix), program_names,
			with_daemons ? no_names : daemon_names, set);
	}
}

/* Each library is looked for where the loader would, but for its cache. */
static void find_needed(struct catalog *catalog, const char *program,
			const struct string_list *inherited, struct search_path *seen,
			struct file_set *linked, struct file_set *set)
{
	RELEASED_BY(search_path_release) struct search_path own = { 0 };

	catalog_look_at_path(catalog, program, linked);
	catalog_look_at_path(catalog, program, set);
	search_path_read(&own, program);
	for (size_t i = 0; !inherited && i < own.folders.count; i++)
		find_libraries(catalog, own.folders.items[i], set);
	for (size_t i = 0; i < own.needed.count; i++) {
		SCOPED_FREE char *path = NULL;

		if (!search_path_note_needed(seen, own.needed.items[i]))
			continue;
		path = search_path_find(&own.folders, inherited, own.needed.items[i]);
		if (path)
			find_needed(catalog, path, inherited ?: &own.folders, seen, linked, set);
	}
}

void installed_find_for_program(struct catalog *catalog, const char *program,
				struct file_set *linked, struct file_set *set)
{
	RELEASED_BY(search_path_release) struct search_path seen = { 0 };
	SCOPED_FREE char *real = realpath(program, NULL);

	if (real)
		find_needed(catalog, real, NULL, &seen, linked, set);
}

static bool is_program(const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return false;
	errno = EACCES;
	return S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

char *installed_resolve_command(const char *name, struct error *err)
{
	SCOPED_FREE char *folders = memory_strdup(getenv("PATH") ?: "/usr/bin:/bin");

	if (strchr(name, '/')) {
		if (is_program(name))
			return memory_strdup(name);
		error_errno(err, errno, "cannot run %s", name);
		return NULL;
	}
	for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
		SCOPED_FREE char *path = memory_printf("%s/%s", *folder ? folder : ".", name);

		if (is_program(path))
			return TAKE(path);
	}
	error_set(err, "cannot run '%s': there is no such command", name);
	error_remedy(err, "Give its full path; sudo has a PATH of its own.");
	return NULL;
}
