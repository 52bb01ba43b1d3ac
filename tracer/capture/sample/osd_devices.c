/*
 * BlueStore keeps its folder open, and the file `fsid` in it. There, `block`, `block.db` and
 * `block.wal` are files, or links that hold only in the OSD's own root.
 */
#include "tracer/capture/sample/osd_devices.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>

#include "schema/base/arena.h"
#include "schema/base/scoped.h"
#include "tracer/capture/host/process_root.h"

/* An OSD opens its store before it has connections, so those descriptors have low numbers. */
#define MAX_DESCRIPTORS 512

struct osd_files {
	struct process_root root;
	const char *paths[MAX_DESCRIPTORS]; /* in its own root; NULL for a socket and the like */
	struct arena arena;
};

static void osd_files_release(struct osd_files *files)
{
	process_root_release(&files->root);
	arena_release(&files->arena);
}

static char *descriptor_path(struct osd_files *files, size_t fd)
{
	return arena_printf(&files->arena, "/proc/%" PRIu32 "/fd/%zu", files->root.pid, fd);
}

static char *read_link(struct osd_files *files, const char *path)
{
	char target[PATH_MAX];
	ssize_t length = readlink(path, target, sizeof(target));

	return length > 0 ? arena_copy(&files->arena, target, (size_t)length) : NULL;
}

/* The kernel gives a process's root and its descriptors by paths that begin above a chroot. */
static void read_paths(struct osd_files *files)
{
	const char *top = read_link(
		files, arena_printf(&files->arena, "/proc/%" PRIu32 "/root", files->root.pid));
	size_t length = top && strcmp(top, "/") != 0 ? strlen(top) : 0;

	for (size_t fd = 0; top && fd < MAX_DESCRIPTORS; fd++) {
		const char *path = read_link(files, descriptor_path(files, fd));

		if (path && !strncmp(path, top, length) && path[length] == '/')
			files->paths[fd] = path + length;
	}
}

/* NULL if the OSD has not opened it. */
static const char *find_folder(struct osd_files *files)
{
	for (size_t i = 0; i < MAX_DESCRIPTORS; i++) {
		const char *fsid = files->paths[i];
		const char *name = fsid ? strrchr(fsid, '/') : NULL;
		size_t length;

		if (!name || strcmp(name, "/fsid") != 0)
			continue;
		length = (size_t)(name - fsid);
		for (size_t fd = 0; fd < MAX_DESCRIPTORS; fd++) {
			const char *path = files->paths[fd];

			if (path && strlen(path) == length && !strncmp(path, fsid, length))
				return path;
		}
	}
	return NULL;
}

/* A link may have changed since the OSD followed it. */
static bool is_open(struct osd_files *files, const struct stat *wanted)
{
	for (size_t fd = 0; fd < MAX_DESCRIPTORS; fd++) {
		struct stat status;

		if (!files->paths[fd] || !process_root_is_local(&files->root, files->paths[fd]) ||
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
	RELEASED_BY(osd_files_release) struct osd_files files = { .root.pid = pid };
	bool is_complete = true;
	const char *folder;
	SCOPED_FD folder_fd = -1;

	*devices = (struct osd_devices){ 0 };
	read_paths(&files);
	folder = find_folder(&files);
	folder_fd = folder ? process_root_open_folder(&files.root, folder) : -1;
	for (enum device_role role = 0; folder_fd >= 0 && role < ROLE_COUNT; role++) {
		const char *path = arena_printf(&files.arena, "%s/%s", folder, names[role]);
		struct stat status;

		devices->has_role[role] =
			process_root_is_local(&files.root, path) &&
			fstatat(folder_fd, names[role], &status, AT_SYMLINK_NOFOLLOW) == 0;
		if (!devices->has_role[role])
			continue;
		if (process_root_stat(&files.root, path, &status) && is_open(&files, &status))
			devices->numbers[role] =
				S_ISBLK(status.st_mode) ? status.st_rdev : status.st_dev;
		else
			is_complete = false;
	}
	return is_complete && devices->has_role[ROLE_DATA];
}
