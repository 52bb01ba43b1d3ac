#include "tracer/capture/target/installed.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "schema/elf/shared_libraries.h"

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
		if (fnmatch(*patterns, name, 0) == 0)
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

void installed_find(struct catalog *catalog, bool with_daemons, struct file_set *set)
{
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		RELEASED_BY(library_path_release) struct library_path path = { 0 };
		SCOPED_FREE char *programs = memory_printf("%s/bin", prefixes[i]);

		library_path_add_prefix(&path, prefixes[i], architecture_native(), true);
		for (size_t j = 0; j < path.folders.count; j++)
			find_in(catalog, path.folders.items[j], library_names, no_names, set);
		find_in(catalog, programs, program_names, with_daemons ? no_names : daemon_names,
			set);
	}
}

/* A walk through the libraries that a program needs, directly or not. */
struct dependency_walk {
	struct catalog *catalog;
	struct file_set *linked, *set;
	struct library_path fallback; /* the program's folders, and then the system's */
	struct name_list seen;	      /* each name is looked up once, so cycles end */
	struct arena names;
};

static bool is_first_mention(struct dependency_walk *walk, const char *name)
{
	if (name_list_contains(&walk->seen, name))
		return false;
	*APPEND(walk->seen.items, walk->seen.count) = arena_strdup(&walk->names, name);
	return true;
}

/* Looks where the loader would, except in its cache. OWN has the folders of the needing file. */
static char *find_library(const struct dependency_walk *walk, const struct library_path *own,
			  const char *name)
{
	if (strchr(name, '/'))
		return realpath(name, NULL);
	return library_path_find(own, name, &(size_t){ 0 })
		       ?: library_path_find(&walk->fallback, name, &(size_t){ 0 });
}

/* Adds the Ceph libraries in the program's own folders, and completes the fallback. */
static void add_program_folders(struct dependency_walk *walk, const struct library_path *own)
{
	struct string_list *fallback = &walk->fallback.folders;

	for (size_t i = 0; i < own->folders.count; i++) {
		const char *folder = own->folders.items[i];
		SCOPED_FREE char *ceph_folder = memory_printf("%s/ceph", folder);

		find_in(walk->catalog, folder, library_names, no_names, walk->set);
		find_in(walk->catalog, ceph_folder, library_names, no_names, walk->set);
		*APPEND(fallback->items, fallback->count) = folder;
	}
	library_path_add(&walk->fallback, "/usr/local/lib64:/usr/local/lib", "");
	library_path_add_prefix(&walk->fallback, "/usr", architecture_native(), false);
}

/* FILE is an absolute path. A file that is not ELF, such as a script, needs nothing. */
static void add_with_libraries(struct dependency_walk *walk, const char *file, bool is_command)
{
	SCOPED_FREE char *origin = memory_printf("%.*s", (int)(strrchr(file, '/') - file), file);
	RELEASED_BY(dynamic_section_release) struct dynamic_section dynamic = { 0 };
	RELEASED_BY(library_path_release) struct library_path own = { 0 };
	struct error ignored;
	SCOPED(elf_file) elf = elf_file_open(file, &ignored);

	catalog_look_at_path(walk->catalog, file, walk->linked);
	catalog_look_at_path(walk->catalog, file, walk->set);
	if (elf)
		dynamic_section_read(&dynamic, elf);
	library_path_add(&own, getenv("LD_LIBRARY_PATH"), origin);
	library_path_add(&own, dynamic.rpath, origin);
	library_path_add(&own, dynamic.runpath, origin);
	if (is_command)
		add_program_folders(walk, &own);
	for (size_t i = 0; i < dynamic.needed.count; i++) {
		const char *name = dynamic.needed.items[i];
		SCOPED_FREE char *library =
			is_first_mention(walk, name) ? find_library(walk, &own, name) : NULL;

		if (library)
			add_with_libraries(walk, library, false);
	}
}

void installed_find_for_program(struct catalog *catalog, const char *program,
				struct file_set *linked, struct file_set *set)
{
	struct dependency_walk walk = { .catalog = catalog, .linked = linked, .set = set };
	SCOPED_FREE char *real = realpath(program, NULL);

	if (real)
		add_with_libraries(&walk, real, true);
	library_path_release(&walk.fallback);
	free((void *)walk.seen.items);
	arena_release(&walk.names);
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
