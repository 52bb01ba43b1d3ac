/* Which shared libraries an ELF file needs, and the search for them in a list of folders. */
#pragma once

#include "schema/base/arena.h"
#include "schema/cli/option_values.h"
#include "schema/elf/elf_file.h"

/* The strings belong to the file, and each is NULL if it is absent. A zeroed struct is empty. */
struct dynamic_section {
	const char *soname;
	const char *rpath, *runpath;
	struct string_list needed;
};

void dynamic_section_read(struct dynamic_section *dynamic, const struct elf_file *file);
void dynamic_section_release(struct dynamic_section *dynamic);

/* The folders to search, in order. A zeroed struct has none, and is for the host. */
struct library_path {
	/*
	 * NULL to treat paths as this host's loader does. Otherwise a folder, without a final
	 * slash, that stands for / in absolute paths and in a library's symlinks.
	 */
	const char *root;
	struct string_list folders;
	struct arena arena;
};

void library_path_release(struct library_path *path);

/*
 * Adds FOLDERS, which is NULL or has the syntax of a RUNPATH. ORIGIN is the absolute folder that
 * $ORIGIN stands for. A relative folder depends on the current one, so under a root it is skipped.
 */
void library_path_add(struct library_path *path, const char *folders, const char *origin);
/*
 * Adds the folders where distributions install libraries below PREFIX, such as "/usr" or "".
 * WITH_CEPH adds ceph/ after each, which is where packages keep libceph-common.
 */
void library_path_add_prefix(struct library_path *path, const char *prefix,
			     const struct architecture *architecture, bool with_ceph);

/*
 * The next existing file called NAME, with its symlinks followed, for the caller to free; or NULL.
 * *POSITION starts at 0. A caller that rejects the file calls again to get the next one.
 */
char *library_path_find(const struct library_path *path, const char *name, size_t *position);
