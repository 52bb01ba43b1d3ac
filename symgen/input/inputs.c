#include "symgen/input/inputs.h"

#include <errno.h>
#include <string.h>

#include "schema/cli/log.h"

void inputs_release(struct inputs *inputs)
{
	string_list_release(&inputs->profiles);
	known_files_release(&inputs->known);
}

void inputs_fail(struct inputs *inputs, const struct error *err)
{
	log_error(err);
	inputs->failures++;
}

bool inputs_has_ceph_name(const char *path)
{
	const char *name = basename(path), *suffix = strrchr(name, '.');

	return (strstr(name, "ceph") || strstr(name, "rados") || strstr(name, "rbd")) &&
	       (!suffix || strstr(name, ".so") || !strcmp(suffix, ".debug"));
}

void inputs_add_found(struct inputs *inputs, const char *path, int fd, const char *origin)
{
	struct error err;

	if (known_files_add(&inputs->known, path, fd, origin, &err))
		return;
	/* ENODATA is a debug file without DWARF. That error is reported for its binary. */
	if ((inputs_has_ceph_name(path) && err.code != ENODATA) || err.code == EMFILE ||
	    err.code == EIO)
		inputs_fail(inputs, &err);
	else
		log_debug("skipping a file: %s", err.message);
}
