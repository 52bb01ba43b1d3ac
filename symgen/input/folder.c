#include "symgen/input/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "schema/cli/log.h"
#include "schema/profile/profile.h"
#include "symgen/input/image.h"
#include "symgen/input/image_format.h"
#include "symgen/input/package.h"

static bool starts_like_elf(const char *path)
{
	SCOPED_FD fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char start[SELFMAG];

	/* An unreadable file might be ELF, so let the caller report the error. */
	return fd < 0 || (read(fd, start, SELFMAG) == SELFMAG && !memcmp(start, ELFMAG, SELFMAG));
}

static bool is_proc_or_sys(const char *folder)
{
	struct statfs system;

	return statfs(folder, &system) == 0 &&
	       (system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC);
}

/* Whether FOLDER, such as "/usr/", is in the part of ENTRY's path that the user did not give. */
static bool is_below(const FTSENT *entry, const char *folder)
{
	const FTSENT *top = entry;

	while (top->fts_level > FTS_ROOTLEVEL)
		top = top->fts_parent;
	return strstr(entry->fts_path + top->fts_pathlen - 1, folder);
}

/* An unreadable archive may be a damaged image, unless it is installed software below usr/. */
static bool may_be_an_image(const FTSENT *entry)
{
	enum image_format format = image_format_of_file(entry->fts_path);

	return format == IMAGE_FORMAT_IMAGE ||
	       (format == IMAGE_FORMAT_UNREADABLE_TAR && !is_below(entry, "/usr/"));
}

static bool leads_to_a_file(const FTSENT *link)
{
	struct stat status;

	return stat(link->fts_path, &status) == 0 && S_ISREG(status.st_mode) &&
	       !is_proc_or_sys(link->fts_path);
}

static void add_file(struct inputs *inputs, const FTSENT *entry)
{
	const char *path = entry->fts_path;

	if (profile_file_name_digits(entry->fts_name))
		*APPEND(inputs->profiles.items, inputs->profiles.count) =
			arena_strdup(&inputs->known.arena, path);
	else if (entry->fts_info == FTS_F && starts_like_elf(path))
		inputs_add_found(inputs, path, -1, NULL);
	else if (is_below(entry, "/var/cache/"))
		return; /* a package manager's leftovers, perhaps of other builds */
	else if (inputs_is_package(path))
		inputs_add_package(inputs, path);
	else if (may_be_an_image(entry))
		inputs_add_image(inputs, path);
}

/* A folder that is an image has its fts_number set. Packages may lie beside the image's files. */
static bool belongs_to_an_image(const FTSENT *entry)
{
	return entry->fts_level > FTS_ROOTLEVEL && entry->fts_parent->fts_number &&
	       (!strcmp(entry->fts_name, "blobs") || image_format_find_digest(entry->fts_name));
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

void inputs_add_folder(struct inputs *inputs, const char *path)
{
	FTS *walk = fts_open((char *[]){ (char *)path, NULL },
			     FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name);
	struct error err;

	for (FTSENT *entry; walk && (entry = fts_read(walk));) {
		log_progress("searching %s", entry->fts_path);
		if (belongs_to_an_image(entry) ||
		    (entry->fts_info == FTS_D && is_proc_or_sys(entry->fts_path))) {
			fts_set(walk, entry, FTS_SKIP);
		} else if (entry->fts_info == FTS_F ||
			   (entry->fts_info == FTS_SL && leads_to_a_file(entry))) {
			add_file(inputs, entry);
		} else if (entry->fts_info == FTS_D && image_format_is_folder(entry->fts_path)) {
			entry->fts_number = 1;
			inputs_add_image(inputs, entry->fts_path);
		} else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_NS ||
			   entry->fts_info == FTS_ERR) {
			error_errno(&err, entry->fts_errno, "cannot read %s", entry->fts_path);
			if (entry->fts_level)
				log_error_as_warning(&err);
			else
				inputs_fail(inputs, &err);
		}
	}
	if (walk)
		fts_close(walk);
}
