#include "schema/elf/shared_libraries.h"

#include <libgen.h>
#include <limits.h>
#include <string.h>

#define MAX_LINKS 16

void dynamic_section_read(struct dynamic_section *dynamic, const struct elf_file *file)
{
	GElf_Shdr header;
	Elf_Data *data = elf_file_section_data(file, ".dynamic", &header);
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry); i++) {
		const char *text;

		if (entry.d_tag != DT_NEEDED && entry.d_tag != DT_SONAME &&
		    entry.d_tag != DT_RPATH && entry.d_tag != DT_RUNPATH)
			continue;
		text = elf_strptr(file->elf, header.sh_link, entry.d_un.d_val);
		if (!text || !text[0])
			continue;
		if (entry.d_tag == DT_NEEDED)
			*APPEND(dynamic->needed.items, dynamic->needed.count) = text;
		else if (entry.d_tag == DT_SONAME)
			dynamic->soname = dynamic->soname ?: text;
		else if (entry.d_tag == DT_RPATH)
			dynamic->rpath = dynamic->rpath ?: text;
		else
			dynamic->runpath = text;
	}
}

void dynamic_section_release(struct dynamic_section *dynamic)
{
	string_list_release(&dynamic->needed);
}

void library_path_release(struct library_path *path)
{
	string_list_release(&path->folders);
	arena_release(&path->arena);
}

static void add_folder(struct library_path *path, const char *start, const char *rest)
{
	*APPEND(path->folders.items, path->folders.count) =
		arena_printf(&path->arena, "%s%s", start, rest);
}

static const char *after_prefix(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

void library_path_add(struct library_path *path, const char *folders, const char *origin)
{
	SCOPED_FREE char *copy = memory_strdup(folders ?: "");
	char *rest = copy;

	for (const char *folder; (folder = strsep(&rest, ":"));) {
		const char *after_origin =
			after_prefix(folder, "$ORIGIN") ?: after_prefix(folder, "${ORIGIN}");
		/* The RUNPATH of a binary in a build tree already starts with that tree. */
		const char *after_root = path->root ? after_prefix(folder, path->root) : NULL;

		if (after_origin)
			add_folder(path, origin, after_origin);
		else if (folder[0] && (!path->root || (after_root && after_root[0] == '/')))
			add_folder(path, "", folder);
		else if (folder[0] == '/')
			add_folder(path, path->root, folder);
	}
}

void library_path_add_prefix(struct library_path *path, const char *prefix,
			     const struct architecture *architecture, bool with_ceph)
{
	SCOPED_FREE char *multiarch = memory_printf("lib/%s-linux-gnu", architecture->name);
	const char *const names[] = { multiarch, "lib64", "lib" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		SCOPED_FREE char *folder =
			memory_printf("%s%s/%s", path->root ?: "", prefix, names[i]);

		add_folder(path, folder, "");
		if (with_ceph)
			add_folder(path, folder, "/ceph");
	}
}

/* As realpath, which would follow an absolute symlink out of ROOT to the host's own file. */
static char *follow_under_root(const char *file, const char *root)
{
	SCOPED_FREE char *current = memory_strdup(file);

	for (int links = 0; links < MAX_LINKS; links++) {
		char target[PATH_MAX] = "";
		SCOPED_FREE char *link = NULL;

		if (readlink(current, target, sizeof(target) - 1) < 0)
			break;
		link = current;
		current = memory_printf("%s/%s", target[0] == '/' ? root : dirname(link), target);
	}
	return access(current, F_OK) == 0 ? TAKE(current) : NULL;
}

char *library_path_find(const struct library_path *path, const char *name, size_t *position)
{
	char *found = NULL;

	while (!found && *position < path->folders.count) {
		SCOPED_FREE char *file =
			memory_printf("%s/%s", path->folders.items[(*position)++], name);

		found = path->root ? follow_under_root(file, path->root) : realpath(file, NULL);
	}
	return found;
}
