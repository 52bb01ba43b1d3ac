/*
 * Reads .deb and .rpm packages. Each ELF file goes to a temporary file that has no name, so no path
 * in a package is ever written to, and nothing is left behind however the run ends.
 */
#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "schema/base/log.h"
#include "symgen/input/inputs.h"

#define BLOCK_BYTES (256 << 10)
#define DEB_START "!<arch>\ndebian-binary"
#define RPM_START "\xed\xab\xee\xdb"

enum package_kind {
	NO_PACKAGE,
	DEB,
	RPM,
};

struct package {
	struct inputs *inputs;
	const char *path, *origin;
	uint64_t size_bytes;
	struct archive *outer; /* reads the file itself */
	char *block;
};

DEFINE_SCOPED(archive, archive_read_free)

static enum package_kind kind_of(const char *path)
{
	SCOPED_FD fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char start[sizeof(DEB_START)] = "";

	if (fd < 0 || pread(fd, start, sizeof(start) - 1, 0) < 0)
		return NO_PACKAGE;
	if (!strcmp(start, DEB_START))
		return DEB;
	return strncmp(start, RPM_START, strlen(RPM_START)) ? NO_PACKAGE : RPM;
}

bool inputs_is_package(const char *path)
{
	return kind_of(path) != NO_PACKAGE;
}

/* What follows the name in NAME_VERSION_ARCH.deb or NAME-VERSION-RELEASE.ARCH.rpm; or NULL. */
static const char *version_in_name(struct arena *arena, const char *path, enum package_kind kind)
{
	const char *name = basename(path), *end = strrchr(name, '.'), *start = strchr(name, '_');

	if (kind == RPM) {
		start = strrchr(name, '-');
		start = start ? memrchr(name, '-', (size_t)(start - name)) : NULL;
	}
	if (!start || end < start || start[1] < '0' || start[1] > '9')
		return NULL;
	return arena_copy(arena, start + 1, (size_t)(end - start - 1));
}

static bool explain_damage(struct archive *archive, struct error *err)
{
	error_set(err, "it is damaged or cut short: %s",
		  archive_error_string(archive) ?: "it ends too soon");
	return error_remedy(err, "Fetch it again, or unpack it and give the folder.");
}

static bool escapes(const char *path)
{
	SCOPED_FREE char *framed = memory_printf("/%s/", path);

	return path[0] == '/' || strstr(framed, "/../");
}

static bool write_block(int fd, const char *bytes, size_t length)
{
	for (ssize_t written; length; bytes += written, length -= (size_t)written) {
		written = write(fd, bytes, length);
		if (written < 0)
			return false;
	}
	return true;
}

/* The file's first LENGTH bytes are in the block. Returns a descriptor, or -1. */
static int unpack(struct package *package, struct archive *files, ssize_t length, struct error *err)
{
	const char *folder = getenv("TMPDIR") ?: "/var/tmp";
	SCOPED_FREE char *name = memory_printf("%s/cephtrace-symgen.XXXXXX", folder);
	int fd = mkostemp(name, O_CLOEXEC);
	bool ok = fd >= 0 && unlink(name) == 0;

	while (ok && length > 0) {
		log_progress("unpacking %s: %d%%", package->path,
			     (int)(100 * archive_filter_bytes(package->outer, -1) /
				   package->size_bytes));
		ok = write_block(fd, package->block, (size_t)length);
		length = ok ? archive_read_data(files, package->block, BLOCK_BYTES) : 0;
	}
	if (ok && !length)
		return fd;
	if (ok) {
		explain_damage(files, err);
	} else {
		error_errno(err, errno, "cannot unpack into %s", folder);
		error_remedy(err, "Set TMPDIR to a folder with room for the debug files.");
	}
	scoped_close(&fd);
	return -1;
}

static bool read_entry(struct package *package, struct archive *files, struct archive_entry *entry,
		       struct error *err)
{
	const char *name = archive_entry_pathname(entry) ?: "";
	SCOPED_FREE char *path =
		memory_printf("%s:/%s", package->path, name + (strncmp(name, "./", 2) ? 0 : 2));
	ssize_t length;
	int fd;

	if (escapes(name) || escapes(archive_entry_hardlink(entry) ?: "")) {
		error_set(err, "its entry %s leads outside the package's folder", name);
		return error_remedy(err,
				    "No sound package has such a path. Check where it is from.");
	}
	length = archive_read_data(files, package->block, BLOCK_BYTES);
	if (length < 0)
		return explain_damage(files, err);
	if (length < SELFMAG || memcmp(package->block, ELFMAG, SELFMAG) != 0)
		return true;
	fd = unpack(package, files, length, err);
	if (fd >= 0)
		inputs_add_found(package->inputs, path, fd, package->origin);
	return fd >= 0;
}

/* A name that is not in this locale's encoding is only a warning. */
static bool next_entry(struct archive *archive, struct archive_entry **entry, bool *failed)
{
	int status = archive_read_next_header(archive, entry);

	*failed = status != ARCHIVE_OK && status != ARCHIVE_WARN && status != ARCHIVE_EOF;
	return !*failed && status != ARCHIVE_EOF;
}

static bool read_files(struct package *package, struct archive *files, struct error *err)
{
	struct archive_entry *entry;
	bool failed;

	while (next_entry(files, &entry, &failed)) {
		if (!read_entry(package, files, entry, err))
			return false;
	}
	return !failed || explain_damage(files, err);
}

static struct archive *new_reader(int (*support_format)(struct archive *))
{
	struct archive *archive = archive_read_new();

	archive_read_support_filter_gzip(archive);
	archive_read_support_filter_bzip2(archive);
	archive_read_support_filter_lzma(archive);
	archive_read_support_filter_xz(archive);
	archive_read_support_filter_zstd(archive);
	archive_read_support_filter_rpm(archive);
	support_format(archive);
	return archive;
}

static la_ssize_t read_member(struct archive *inner, void *outer, const void **bytes)
{
	size_t length = 0;
	la_int64_t offset;

	if (archive_read_data_block(outer, bytes, &length, &offset) >= ARCHIVE_OK)
		return (la_ssize_t)length;
	archive_copy_error(inner, outer);
	return -1;
}

static bool read_deb(struct package *package, struct error *err)
{
	SCOPED(archive) files = new_reader(archive_read_support_format_tar);
	struct archive_entry *member;
	bool failed;

	while (next_entry(package->outer, &member, &failed)) {
		if (strncmp(archive_entry_pathname(member) ?: "", "data.tar", 8) != 0)
			continue;
		if (archive_read_open(files, package->outer, NULL, read_member, NULL) != ARCHIVE_OK)
			return explain_damage(files, err);
		return read_files(package, files, err);
	}
	return explain_damage(package->outer, err);
}

void inputs_add_package(struct inputs *inputs, const char *path)
{
	enum package_kind kind = kind_of(path);
	SCOPED(archive)
	outer = new_reader(kind == DEB ? archive_read_support_format_ar
				       : archive_read_support_format_cpio);
	SCOPED_FREE char *block = memory_alloc(BLOCK_BYTES, 1);
	struct package package = { .inputs = inputs,
				   .path = path,
				   .origin = version_in_name(&inputs->pool.arena, path, kind),
				   .outer = outer,
				   .block = block };
	size_t before = inputs->pool.count;
	struct stat status = { 0 };
	struct error err;

	stat(path, &status);
	package.size_bytes = max_u64((uint64_t)status.st_size, 1);
	if (archive_read_open_filename(outer, path, BLOCK_BYTES) != ARCHIVE_OK)
		explain_damage(outer, &err);
	else if (kind == DEB ? read_deb(&package, &err) : read_files(&package, outer, &err))
		return;
	pool_truncate(&inputs->pool, before);
	error_wrap(&err, "cannot use the package %s", path);
	inputs_fail(inputs, &err);
}
