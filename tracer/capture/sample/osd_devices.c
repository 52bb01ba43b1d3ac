/*
 * BlueStore keeps its folder open, and the file `fsid` in it. There, `block`, `block.db` and
 * `block.wal` are files, or links that hold only in the OSD's own root.
 */
#include "tracer/capture/sample/osd_devices.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>

#include "schema/base/arena.h"
#include "schema/base/scoped.h"
#include "tracer/capture/host/process_root.h"
#include "tracer/capture/host/procfs.h"

/* An OSD opens its store before it has connections, so those descriptors have low numbers. */
#define MAX_DESCRIPTORS 512
#define MAX_LINKS 8

struct osd_files {
	uint32_t pid;
	const char *paths[MAX_DESCRIPTORS]; /* NULL for a socket and the like */
	struct buffer mounts;
	struct arena arena;
};

static void osd_files_release(struct osd_files *files)
{
	buffer_release(&files->mounts);
	arena_release(&files->arena);
}

static char *descriptor_path(struct osd_files *files, size_t fd)
{
	return arena_printf(&files->arena, "/proc/%" PRIu32 "/fd/%zu", files->pid, fd);
}

static char *read_link(struct osd_files *files, const char *path)
{
	char target[PATH_MAX];
	ssize_t length = readlink(path, target, sizeof(target));

	return length > 0 ? arena_copy(&files->arena, target, (size_t)length) : NULL;
}

/* A look at a network file system could hang. */
static bool is_safe(struct osd_files *files, const char *path)
{
	return (!strncmp(path, "/dev/", 5) && !strstr(path, "/..")) ||
	       mounts_are_local(buffer_string(&files->mounts), path);
}

/* The OSD's descriptor of its folder, as a path in /proc; or NULL. */
static const char *find_folder(struct osd_files *files)
{
	for (size_t i = 0; i < MAX_DESCRIPTORS; i++) {
		const char *fsid = files->paths[i];
		const char *name = fsid ? strrchr(fsid, '/') : NULL;
		size_t length;

		if (!name || strcmp(name, "/fsid") != 0 || !is_safe(files, fsid))
			continue;
		length = (size_t)(name - fsid);
		for (size_t fd = 0; fd < MAX_DESCRIPTORS; fd++) {
			const char *path = files->paths[fd];

			if (path && strlen(path) == length && !strncmp(path, fsid, length))
				return descriptor_path(files, fd);
		}
	}
	return NULL;
}

/* The kernel would follow an absolute link in our own root. */
static bool follow_links(struct osd_files *files, const char *path, struct stat *status)
{
	for (int i = 0; i < MAX_LINKS && lstat(path, status) == 0; i++) {
		const char *target;

		if (!S_ISLNK(status->st_mode))
			return true;
		target = read_link(files, path);
		if (!target || (target[0] == '/' && !is_safe(files, target)))
			return false;
		if (target[0] == '/')
			path = arena_printf(&files->arena, "/proc/%" PRIu32 "/root%s", files->pid,
					    target);
		else
			path = arena_printf(&files->arena, "%.*s/%s",
					    (int)(strrchr(path, '/') - path), path, target);
	}
	return false;
}

/* A link may have changed since the OSD followed it. */
static bool is_open(struct osd_files *files, const struct stat *wanted)
{
	for (size_t fd = 0; fd < MAX_DESCRIPTORS; fd++) {
		struct stat status;

		if (!files->paths[fd] || !is_safe(files, files->paths[fd]) ||
		    stat(descriptor_path(files, fd), &status) != 0)
			continue;
		if (S_ISBLK(wanted->st_mode)
			    ? S_ISBLK(status.st_mode) && status.st_rdev == wanted->st_rdev
			    : status.st_dev == wanted->st_dev && status.st_ino == wanted->st_ino)
			return true;
	}
	return false;
}

bool osd_devices_find(uint32_t pid, struct osd_devices *devices)
{
	static const char *const names[ROLE_COUNT] = { "block", "block.db", "block.wal" };
	RELEASED_BY(osd_files_release) struct osd_files files = { .pid = pid };
	bool is_complete = true;
	const char *folder;

	*devices = (struct osd_devices){ 0 };
	procfs_read(pid, "mountinfo", &files.mounts);
	for (size_t fd = 0; fd < MAX_DESCRIPTORS; fd++) {
		const char *path = read_link(&files, descriptor_path(&files, fd));

		files.paths[fd] = path && path[0] == '/' ? path : NULL;
	}
	folder = find_folder(&files);
	for (enum device_role role = 0; folder && role < ROLE_COUNT; role++) {
		const char *path = arena_printf(&files.arena, "%s/%s", folder, names[role]);
		struct stat status;

		devices->has_role[role] = lstat(path, &status) == 0;
		if (!devices->has_role[role])
			continue;
		if (follow_links(&files, path, &status) && is_open(&files, &status))
			devices->numbers[role] =
				S_ISBLK(status.st_mode) ? status.st_rdev : status.st_dev;
		else
			is_complete = false;
	}
	return is_complete && devices->has_role[ROLE_DATA];
}
