#include "tracer/capture/container.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "schema/base/buffer.h"
#include "schema/base/scoped.h"

#define ID_DIGITS 64
#define SHORT_ID_DIGITS 12
#define LARGEST_LISTING_BYTES (1 << 20)

/* Docker, Podman, containerd and CRI-O name a cgroup for the id. The last is the innermost. */
static const char *find_id(const char *text)
{
	const char *id = NULL;

	for (size_t digits; *text; text += digits ?: 1) {
		digits = strspn(text, "0123456789abcdef");
		if (digits == ID_DIGITS)
			id = text;
	}
	return id;
}

const char *container_from_cgroups(const char *text, struct arena *arena)
{
	static const struct {
		const char *before, *ends, *kind;
	} named[] = {
		{ "/snap.", "./\n", "snap" },
		{ "/lxc.payload.", "/\n", "lxc" },
		{ "/lxc/", "/\n", "lxc" },
	};
	const char *id = find_id(text);

	if (id)
		return arena_copy(arena, id, SHORT_ID_DIGITS);
	for (size_t i = 0; i < ARRAY_SIZE(named); i++) {
		const char *name = strstr(text, named[i].before);

		if (!name)
			continue;
		name += strlen(named[i].before);
		return arena_printf(arena, "%s:%.*s", named[i].kind,
				    (int)strcspn(name, named[i].ends), name);
	}
	return NULL;
}

/* Many a service has a mount namespace of its own, but not another root than process 1. */
static const char *by_root(uint32_t pid, struct arena *arena)
{
	struct stat root, usual, mounts;

	if (stat(arena_printf(arena, "/proc/%" PRIu32 "/root", pid), &root) != 0 ||
	    (stat("/proc/1/root", &usual) != 0 && stat("/", &usual) != 0) ||
	    (root.st_dev == usual.st_dev && root.st_ino == usual.st_ino) ||
	    stat(arena_printf(arena, "/proc/%" PRIu32 "/ns/mnt", pid), &mounts) != 0)
		return NULL;
	return arena_printf(arena, "mnt:%ju", (uintmax_t)mounts.st_ino);
}

const char *container_of_process(uint32_t pid, struct arena *arena)
{
	RELEASED_BY(buffer_release) struct buffer cgroups = { 0 };
	struct error ignored;

	buffer_read_file(&cgroups, arena_printf(arena, "/proc/%" PRIu32 "/cgroup", pid),
			 LARGEST_LISTING_BYTES, &ignored);
	return container_from_cgroups(buffer_string(&cgroups), arena) ?: by_root(pid, arena);
}
