#include "tracer/capture/host/process_root.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "schema/base/arena.h"
#include "schema/base/memory.h"
#include "schema/base/scoped.h"
#include "tracer/capture/host/procfs.h"

#define MAX_FILE_BYTES (1 << 20)
#define MAX_PATH_STEPS 64 /* names in a path, and in the links on the way */

void process_root_release(struct process_root *root)
{
	buffer_release(&root->mounts);
}

/* RBD and NBD devices do not count, since they hang in the very incidents that are traced. */
static bool is_local(const char *type, const char *source)
{
	static const char *const types[] = { "ext2",  "ext3",	  "ext4",  "xfs",     "btrfs",
					     "zfs",   "f2fs",	  "tmpfs", "rootfs",  "overlay",
					     "erofs", "squashfs", "ramfs", "devtmpfs" };

	if (!strncmp(source, "/dev/rbd", 8) || !strncmp(source, "/dev/nbd", 8))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		if (!strcmp(type, types[i]))
			return true;
	}
	return false;
}

static bool leads_to(const char *mount_point, const char *path)
{
	size_t length = strcmp(mount_point, "/") ? strlen(mount_point) : 0;

	return !strncmp(mount_point, path, length) && (path[length] == '/' || !path[length]);
}

/* A line is `ID PARENT DEVICE ROOT MOUNT-POINT OPTIONS... - TYPE SOURCE OPTIONS`. */
bool mounts_are_local(const char *mountinfo, const char *path)
{
	SCOPED_FREE char *lines = memory_strdup(mountinfo);
	bool has_root = false;

	/* Paths are compared as text, so reject unnormalised ones. */
	if (path[0] != '/' || strstr(path, "//") || strstr(path, "/./") || strstr(path, "/.."))
		return false;
	for (char *rest = lines, *line; (line = strsep(&rest, "\n")) && *line;) {
		char *tail = strstr(line, " - ");
		char *mount_point = NULL;
		const char *type;

		for (int i = 0; i < 5; i++)
			mount_point = strsep(&line, " ");
		if (!mount_point || !tail)
			return false;
		if (!leads_to(mountinfo_unescape(mount_point), path))
			continue;
		tail += strlen(" - ");
		type = strsep(&tail, " ");
		if (!is_local(type, tail ?: ""))
			return false;
		has_root |= !strcmp(mount_point, "/");
	}
	return has_root;
}

bool process_root_is_local(struct process_root *root, const char *path)
{
	return (root->mounts.length || procfs_read(root->pid, "mountinfo", &root->mounts)) &&
	       mounts_are_local(buffer_string(&root->mounts), path);
}

/* Returns an O_PATH descriptor. This is not openat2, which systemd's RestrictSUIDSGID forbids. */
static int find(struct process_root *root, const char *path, struct stat *status)
{
	SCOPED_FREE char *names = memory_strdup(path);
	char start[32];
	int fd;

	if (!process_root_is_local(root, path))
		return -1;
	snprintf(start, sizeof(start), "/proc/%" PRIu32 "/root", root->pid);
	fd = open(start, O_PATH | O_CLOEXEC);
	for (char *rest = names + 1; fd >= 0 && rest;) {
		SCOPED_FD folder = fd;

		fd = openat(folder, strsep(&rest, "/"), O_PATH | O_NOFOLLOW | O_CLOEXEC);
	}
	if (fd < 0 || fstat(fd, status) == 0)
		return fd;
	close(fd);
	return -1;
}

/* O_NONBLOCK keeps a lease on the file from blocking the open. */
static int open_as(struct process_root *root, const char *path, mode_t type)
{
	struct stat status;
	SCOPED_FD found = find(root, path, &status);
	char link[32];

	if (found < 0 || (status.st_mode & S_IFMT) != type)
		return -1;
	snprintf(link, sizeof(link), "/proc/self/fd/%d", found);
	return open(link, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

bool process_root_read_file(struct process_root *root, const char *path, struct buffer *text)
{
	SCOPED_FD fd = open_as(root, path, S_IFREG);
	struct error ignored;

	return fd >= 0 && buffer_read_fd(text, fd, path, MAX_FILE_BYTES, &ignored);
}

int process_root_open_folder(struct process_root *root, const char *path)
{
	return open_as(root, path, S_IFDIR);
}

bool process_root_stat(struct process_root *root, const char *path, struct stat *status)
{
	RELEASED_BY(arena_release) struct arena arena = { 0 };
	char *rest = arena_strdup(&arena, path), target[PATH_MAX];
	const char *folder = ""; /* how far the path has been followed; it has no links */

	for (int steps = 0; rest && steps < MAX_PATH_STEPS; steps++) {
		const char *name = strsep(&rest, "/"), *next;
		SCOPED_FD fd = -1;
		ssize_t length;

		if (!strcmp(name, "..") && *folder)
			folder =
				arena_copy(&arena, folder, (size_t)(strrchr(folder, '/') - folder));
		if (!*name || !strcmp(name, ".") || !strcmp(name, ".."))
			continue;
		next = arena_printf(&arena, "%s/%s", folder, name);
		fd = find(root, next, status);
		if (fd < 0 || (!rest && !S_ISLNK(status->st_mode)))
			return fd >= 0;
		length = readlinkat(fd, "", target, sizeof(target));
		if (length <= 0) {
			folder = next;
			continue;
		}
		folder = target[0] == '/' ? "" : folder;
		rest = arena_printf(&arena, "%.*s%s%s", (int)length, target, rest ? "/" : "",
				    rest ?: "");
	}
	return false;
}
