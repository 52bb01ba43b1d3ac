#include "symgen/input/image_format.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "symgen/input/unpack.h"

/* Only a few folders and manifests can come before an image's first blob. */
#define MAX_ENTRIES_TRIED 16
#define READ_BYTES 4096

static const char *after_prefix(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? text : text + strlen(prefix);
}

const char *image_format_find_digest(const char *name)
{
	const char *digits = after_prefix(name, "sha256:");

	if (strspn(digits, "0123456789abcdef") != SHA256_DIGITS ||
	    !strchr("./", digits[SHA256_DIGITS]))
		return NULL;
	return digits;
}

/* manifest.json and index.json prove nothing, since much other software uses those names. */
static bool is_sign_of_an_image(const char *path)
{
	path = after_prefix(path, "./");
	return !strcmp(path, "oci-layout") || fnmatch("blobs/sha[25]*", path, 0) == 0 ||
	       image_format_find_digest(path);
}

static bool is_named_like_tar(const char *path)
{
	return fnmatch("*.@(tar|tgz|tar.gz|tar.bz2|tar.xz|tar.zst)", path, FNM_EXTMATCH) == 0;
}

enum image_format image_format_of_file(const char *path)
{
	SCOPED_FD fd = -1;
	SCOPED(archive) archive = unpack_reader_create();
	struct archive_entry *entry;
	struct stat status;
	size_t count = 0;
	char start[4];
	bool failed;

	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return IMAGE_FORMAT_NONE;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (pread(fd, start, sizeof(start), 0) == sizeof(start) && !memcmp(start, "\177ELF", 4))
		return IMAGE_FORMAT_NONE;
	archive_read_support_format_tar(archive);
	failed = fd < 0 || archive_read_open_fd(archive, fd, READ_BYTES) != ARCHIVE_OK;
	for (; !failed && count < MAX_ENTRIES_TRIED && unpack_next_entry(archive, &entry, &failed);
	     count++) {
		if (is_sign_of_an_image(archive_entry_pathname(entry) ?: ""))
			return IMAGE_FORMAT_IMAGE;
	}
	if (failed && is_named_like_tar(path))
		return IMAGE_FORMAT_UNREADABLE_TAR;
	return count ? IMAGE_FORMAT_OTHER_TAR : IMAGE_FORMAT_NONE;
}

static bool has(DIR *folder, const char *name)
{
	return faccessat(dirfd(folder), name, F_OK, 0) == 0;
}

static bool has_a_blob(DIR *folder)
{
	for (const struct dirent *entry; (entry = readdir(folder));) {
		if (image_format_find_digest(entry->d_name))
			return true;
	}
	return has(folder, "blobs/sha256");
}

bool image_format_is_folder(const char *path)
{
	DIR *folder = opendir(path);
	bool is_image;

	if (!folder)
		return false;
	is_image =
		has(folder, "oci-layout") ||
		((has(folder, "manifest.json") || has(folder, "index.json")) && has_a_blob(folder));
	closedir(folder);
	return is_image;
}
