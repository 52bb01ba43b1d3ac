#include "symgen/input/gather.h"

#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "schema/elf/mappings.h"
#include "symgen/input/folder.h"
#include "symgen/input/image.h"
#include "symgen/input/image_format.h"
#include "symgen/input/package.h"

#define DELETED " (deleted)"
/* Where a binary of Ceph is installed, below the root. */
#define INSTALLED_BINARIES "/usr/{bin/{ceph,rados,rbd}*,{lib64,lib/*-linux-gnu}/{,ceph/}lib*.so*}"

void inputs_add_path(struct inputs *inputs, const char *path)
{
	struct known_file *file;
	struct stat status;
	struct error err;

	if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
		inputs_add_folder(inputs, path);
	else if (inputs_is_package(path))
		inputs_add_package(inputs, path);
	else if (image_format_of_file(path) != IMAGE_FORMAT_NONE)
		inputs_add_image(inputs, path);
	else if ((file = known_files_add(&inputs->known, path, -1, NULL, &err)))
		file->is_explicit = true;
	else
		inputs_fail(inputs, &err);
}

static bool add_mappings(struct inputs *inputs, uint32_t pid, struct error *err)
{
	struct known_files *known = &inputs->known;
	const char *root = arena_printf(&known->arena, "/proc/%" PRIu32 "/root", pid);
	RELEASED_BY(mapping_reader_close) struct mapping_reader reader;
	struct mapping mapping;

	if (!mapping_reader_open(&reader, pid, err))
		return false;
	*APPEND(known->debug_folders.items, known->debug_folders.count) = root;
	while (mapping_reader_next(&reader, &mapping)) {
		SCOPED_FREE char *path = memory_printf("%s%s", root, mapping.path);
		int fd = mapping_open_file(pid, &mapping);

		if (fd < 0 && errno != ENOENT)
			return error_errno(err, errno, "cannot open %s", mapping.path);
		*(strstr(path, DELETED) ?: strchr(path, '\0')) = '\0';
		if (fd >= 0)
			inputs_add_found(inputs, path, fd, root);
	}
	return true;
}

void inputs_add_process(struct inputs *inputs, uint64_t pid)
{
	struct error err = { .code = ENOENT };

	if (pid <= INT32_MAX && add_mappings(inputs, (uint32_t)pid, &err))
		return;
	if (err.code == ENOENT) {
		error_set(&err, "no such process: %" PRIu64, pid);
	} else {
		error_wrap(&err, "process %" PRIu64, pid);
		error_remedy(&err, "Run as root, for example with sudo.");
	}
	inputs_fail(inputs, &err);
}

/* Adds all of this host's Ceph binaries, once, since a binary's libraries are needed too. */
static void add_installed(struct inputs *inputs)
{
	struct error ignored;
	struct stat status;
	glob_t found;

	if (inputs->has_installed)
		return;
	inputs->has_installed = true;
	if (glob(INSTALLED_BINARIES, GLOB_BRACE, NULL, &found) != 0)
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *path = found.gl_pathv[i];

		if (inputs_has_ceph_name(path) && lstat(path, &status) == 0 &&
		    S_ISREG(status.st_mode))
			known_files_add(&inputs->known, path, -1, "this host", &ignored);
	}
	globfree(&found);
}

static bool fetch(struct known_files *known, const char *build_id, struct error *err)
{
	const struct known_file *file;
	int fd;

	if (!debuginfod_servers_exist()) {
		error_set(err, "no binary here has the build-id %s", build_id);
		return error_remedy(err, "Add its package or its folder as a PATH, or set "
					 "DEBUGINFOD_URLS to a server that has it.");
	}
	fd = debuginfod_servers_fetch(&known->servers, ARTIFACT_BINARY, build_id, err);
	file = fd < 0 ? NULL : known_files_add(known, build_id, fd, NULL, err);
	if (!file || file->name)
		return file;
	error_set(err, "for the binary %s, the debuginfod server sent a debug file", build_id);
	known_files_truncate(known, known->count - 1);
	return false;
}

void inputs_add_build_id(struct inputs *inputs, const char *build_id)
{
	struct error err;

	if (!known_files_find_binary(&inputs->known, build_id))
		add_installed(inputs);
	if (!known_files_find_binary(&inputs->known, build_id) &&
	    !fetch(&inputs->known, build_id, &err))
		inputs_fail(inputs, &err);
}
