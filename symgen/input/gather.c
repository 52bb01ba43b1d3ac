#include "symgen/input/gather.h"

#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "schema/cli/log.h"
#include "schema/elf/mappings.h"
#include "symgen/input/folder.h"
#include "symgen/input/image.h"
#include "symgen/input/image_format.h"
#include "symgen/input/package.h"

#define DELETED " (deleted)"
/* Where a binary of Ceph is installed, below the root. */
#define USUAL_PLACES "/usr/{bin/{ceph,rados,rbd}*,{lib64,lib/*-linux-gnu}/{,ceph/}lib*.so*}"

void inputs_add_path(struct inputs *inputs, const char *path)
{
	struct pool_file *file;
	struct stat status;
	struct error err;

	if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
		inputs_add_folder(inputs, path);
	else if (inputs_is_package(path))
		inputs_add_package(inputs, path);
	else if (image_format_of_file(path) != IMAGE_FORMAT_NONE)
		inputs_add_image(inputs, path);
	else if ((file = pool_add(&inputs->pool, path, -1, NULL, &err)))
		file->is_named = true;
	else
		inputs_fail(inputs, &err);
}

static bool add_mappings(struct inputs *inputs, uint32_t pid, struct error *err)
{
	struct pool *pool = &inputs->pool;
	const char *root = arena_printf(&pool->arena, "/proc/%" PRIu32 "/root", pid);
	RELEASED_BY(mapping_reader_close) struct mapping_reader reader;
	struct mapping mapping;

	if (!mapping_reader_open(&reader, pid, err))
		return false;
	*APPEND(pool->debug_folders.items, pool->debug_folders.count) = root;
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

/* Once for a run, since the libraries that a binary needs are there too. */
static void add_installed(struct inputs *inputs)
{
	struct error ignored;
	struct stat status;
	glob_t found;

	if (inputs->has_installed)
		return;
	inputs->has_installed = true;
	if (glob(USUAL_PLACES, GLOB_BRACE, NULL, &found) != 0)
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *path = found.gl_pathv[i];

		if (inputs_has_ceph_name(path) && lstat(path, &status) == 0 &&
		    S_ISREG(status.st_mode))
			pool_add(&inputs->pool, path, -1, "this host", &ignored);
	}
	globfree(&found);
}

static bool fetch(struct pool *pool, const char *build_id, struct error *err)
{
	const struct pool_file *file;
	int fd;

	if (!server_is_configured()) {
		error_set(err, "no binary here has the build-id %s", build_id);
		return error_remedy(err, "Add its package or its folder as a PATH, or set "
					 "DEBUGINFOD_URLS to a server that has it.");
	}
	fd = server_fetch(&pool->server, SERVED_BINARY, build_id, err);
	file = fd < 0 ? NULL : pool_add(pool, build_id, fd, NULL, err);
	if (!file || file->name)
		return file;
	error_set(err, "for the binary %s, the debuginfod server sent a debug file", build_id);
	pool_truncate(pool, pool->count - 1);
	return false;
}

void inputs_add_build_id(struct inputs *inputs, const char *build_id)
{
	struct error err;

	if (!pool_find_binary(&inputs->pool, build_id))
		add_installed(inputs);
	if (!pool_find_binary(&inputs->pool, build_id) && !fetch(&inputs->pool, build_id, &err))
		inputs_fail(inputs, &err);
}
