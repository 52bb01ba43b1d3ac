/* Which libraries an ELF file needs, and where the loader will look for them. */
#pragma once

#include "schema/base/arena.h"
#include "schema/cli/option_values.h"

/* A zeroed struct is empty. */
struct search_path {
	struct arena arena;
	struct string_list folders; /* of $LD_LIBRARY_PATH, and then the file's own */
	struct string_list needed;
};

/* FILE is an absolute path. One that is no ELF file needs nothing. */
void search_path_read(struct search_path *path, const char *file);
void search_path_release(struct search_path *path);

/* Adds NAME to `needed`, and returns false if it was there. */
bool search_path_note_needed(struct search_path *path, const char *name);
/* The real path, to be freed, of NAME in OWN, INHERITED if any, or the system's folders; or NULL.
 */
char *search_path_find(const struct string_list *own, const struct string_list *inherited,
		       const char *name);
