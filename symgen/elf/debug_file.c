#include "symgen/elf/debug_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "schema/cli/log.h"
#include "symgen/elf/debug_sections.h"
#include "symgen/elf/file_path.h"

#define SYSTEM_FOLDER "/usr/lib/debug"

struct debug_file_search {
	const char *build_id;
	struct known_files *known;
	struct elf_file *found;
	struct error refusal; /* why the first file that existed was rejected */
};

static bool fits(const struct elf_file *file, const char *build_id, struct error *err)
{
	if (strcmp(file->build_id, build_id) != 0) {
		error_set(err, "%s is the debug file of another build: its build-id is %s, not %s",
			  file->path, file->build_id[0] ? file->build_id : "missing", build_id);
		return error_remedy(err, "Get the debug package of exactly this version.");
	}
	if (!debug_sections_exist(file)) {
		error_set(err, "%s holds no DWARF", file->path);
		return error_remedy(err, "Compile with -g.");
	}
	return true;
}

/* Takes ownership of OPENED. If that is NULL, ERR says why. */
static void consider(struct debug_file_search *search, struct elf_file *opened, struct error *err)
{
	SCOPED(elf_file) file = opened;

	if (file && fits(file, search->build_id, err))
		search->found = TAKE(file);
	else if (err->code != ENOENT && err->code != ENOTDIR && !search->refusal.message[0])
		search->refusal = *err;
}

static void try_known_files(struct debug_file_search *search)
{
	struct error err;

	for (size_t i = 0; !search->found && i < search->known->count; i++) {
		const struct known_file *file = search->known->files[i];

		if (file->has_dwarf && !strcmp(file->build_id, search->build_id))
			consider(search, known_file_open(file, &err), &err);
	}
}

static void try_server(struct debug_file_search *search)
{
	SCOPED_FREE char *name = memory_printf("debuginfod's file for %s", search->build_id);
	struct error err;
	int fd;

	if (search->found || !debuginfod_servers_exist())
		return;
	fd = debuginfod_servers_fetch(&search->known->servers, ARTIFACT_DEBUG_FILE,
				      search->build_id, &err);
	/* An earlier file was rejected, but the unreachable server may have the right one. */
	if (fd < 0 && err.code != ENOENT && search->refusal.message[0])
		error_remedy(&search->refusal, "Also, %s.", err.message);
	consider(search, fd < 0 ? NULL : elf_file_adopt(fd, name, &err), &err);
}

static PRINTF_LIKE(2, 3) void try_path(struct debug_file_search *search, const char *format, ...)
{
	struct error err = { 0 };
	char path[PATH_MAX];
	va_list arguments;

	if (search->found)
		return;
	va_start(arguments, format);
	vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	log_debug("looking for %s", path);
	consider(search, elf_file_open(path, &err), &err);
}

static void try_folders(struct debug_file_search *search, const char *within)
{
	const struct string_list *folders = &search->known->debug_folders;

	for (size_t i = 0; i < folders->count; i++) {
		try_path(search, "%s/%s", folders->items[i], within);
		try_path(search, "%s" SYSTEM_FOLDER "/%s", folders->items[i], within);
	}
	try_path(search, SYSTEM_FOLDER "/%s", within);
}

static void try_build_id(struct debug_file_search *search)
{
	SCOPED_FREE char *within =
		memory_printf(".build-id/%.2s/%s.debug", search->build_id, search->build_id + 2);

	try_known_files(search);
	try_folders(search, within);
}

/* The link gives only a name. Debug folders mirror the place where the binary is installed. */
static void try_debug_link(struct debug_file_search *search, const struct elf_file *binary,
			   const char *name)
{
	SCOPED_FREE char *folder = file_path_folder(binary->path);

	if (strcmp(name, basename(binary->path)) != 0)
		try_path(search, "%s/%s", folder, name);
	try_path(search, "%s/.debug/%s", folder, name);
	for (const char *tail = folder; tail; tail = strchr(tail + 1, '/')) {
		SCOPED_FREE char *within = memory_printf("%s/%s", tail + 1, name);

		try_folders(search, within);
	}
	try_folders(search, name);
}

struct elf_file *debug_file_find(const struct elf_file *binary, struct known_files *known,
				 struct error *err)
{
	struct debug_file_search search = { .build_id = binary->build_id, .known = known };
	GElf_Word checksum;
	const char *link = dwelf_elf_gnu_debuglink(binary->elf, &checksum);

	try_build_id(&search);
	if (link)
		try_debug_link(&search, binary, link);
	try_server(&search);
	if (!search.found && search.refusal.message[0]) {
		*err = search.refusal;
	} else if (!search.found) {
		error_set(err,
			  "no debug data: the file is stripped, and no debug file has its "
			  "build-id, %s",
			  binary->build_id);
		err->code = ENOENT;
		error_remedy(err, "Add its debug package (-dbg, -dbgsym or -debuginfo) as a PATH, "
				  "install it, or unpack it and add --debug-dir FOLDER.");
		error_remedy(err, "%s",
			     debuginfod_servers_exist()
				     ? "The debuginfod server does not have it."
				     : "Or set DEBUGINFOD_URLS to a server that has it.");
	}
	return search.found;
}

struct elf_file *debug_file_find_alternate(const struct elf_file *debug, const char *name,
					   const char *build_id, struct known_files *known,
					   struct error *err)
{
	struct debug_file_search search = { .build_id = build_id, .known = known };
	SCOPED_FREE char *resolved = realpath(debug->path, NULL);
	SCOPED_FREE char *folder = file_path_folder(resolved ?: debug->path);

	try_build_id(&search);
	try_folders(&search, strstr(name, ".dwz/") ?: basename(name));
	try_path(&search, "%s/%s", name[0] == '/' ? "" : folder, name);
	try_server(&search);
	if (!search.found && search.refusal.message[0]) {
		*err = search.refusal;
	} else if (!search.found) {
		error_set(err, "%s needs the dwz file %s (build-id %s), which is missing",
			  debug->path, name, build_id);
		error_remedy(err, "Add the debug package that has it, often the one named after "
				  "the source package, as a PATH or unpacked under --debug-dir.");
	}
	return search.found;
}
