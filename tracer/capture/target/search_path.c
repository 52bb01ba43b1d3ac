#include "tracer/capture/target/search_path.h"

#include <string.h>

#include "schema/elf/elf_file.h"

/* FOLDERS has colons between them. $ORIGIN stands for the folder of FILE. */
static void add_folders(struct search_path *path, const char *folders, const char *file)
{
	int origin_length = (int)(strrchr(file, '/') - file);
	char *rest;

	for (char *folder = strtok_r(arena_strdup(&path->arena, folders ?: ""), ":", &rest); folder;
	     folder = strtok_r(NULL, ":", &rest)) {
		size_t token = !strncmp(folder, "$ORIGIN", 7)	  ? 7
			       : !strncmp(folder, "${ORIGIN}", 9) ? 9
								  : 0;

		*APPEND(path->folders.items, path->folders.count) = arena_printf(
			&path->arena, "%.*s%s", token ? origin_length : 0, file, folder + token);
	}
}

bool search_path_note_needed(struct search_path *path, const char *name)
{
	for (size_t i = 0; i < path->needed.count; i++) {
		if (!strcmp(path->needed.items[i], name))
			return false;
	}
	*APPEND(path->needed.items, path->needed.count) = arena_strdup(&path->arena, name);
	return true;
}

void search_path_read(struct search_path *path, const char *file)
{
	struct error ignored;
	SCOPED(elf_file) elf = elf_file_open(file, &ignored);
	Elf_Scn *section;
	GElf_Shdr header;
	GElf_Dyn entry;

	add_folders(path, getenv("LD_LIBRARY_PATH"), file);
	section = elf ? elf_file_section(elf, ".dynamic", &header) : NULL;
	for (int i = 0; section && gelf_getdyn(elf_getdata(section, NULL), i, &entry); i++) {
		bool is_path = entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH;
		const char *text = is_path || entry.d_tag == DT_NEEDED
					   ? elf_strptr(elf->elf, header.sh_link, entry.d_un.d_val)
					   : NULL;

		if (is_path)
			add_folders(path, text, file);
		else if (text)
			search_path_note_needed(path, text);
	}
}

void search_path_release(struct search_path *path)
{
	string_list_release(&path->folders);
	string_list_release(&path->needed);
	arena_release(&path->arena);
}

static char *find_in(const struct string_list *folders, const char *name)
{
	char *found = NULL;

	for (size_t i = 0; folders && !found && i < folders->count; i++) {
		SCOPED_FREE char *path = memory_printf("%s/%s", folders->items[i], name);

		found = realpath(path, NULL);
	}
	return found;
}

char *search_path_find(const struct string_list *own, const struct string_list *inherited,
		       const char *name)
{
	SCOPED_FREE char *multiarch =
		memory_printf("/usr/lib/%s-linux-gnu", architecture_native()->name);
	const char *system[] = { "/usr/local/lib64", "/usr/local/lib", multiarch, "/usr/lib64",
				 "/usr/lib" };

	if (strchr(name, '/'))
		return realpath(name, NULL);
	return find_in(own, name) ?: find_in(inherited, name) ?: find_in(&(struct string_list){ system, ARRAY_SIZE(system) }, name);
}
