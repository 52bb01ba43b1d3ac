#include "symgen/input/package.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/stat.h>

#include "schema/cli/log.h"
#include "symgen/input/rpm_header.h"
#include "symgen/input/unpack.h"

#define DEB_START "!<arch>\ndebian-binary"
#define RPM_START "\xed\xab\xee\xdb"
/* An entry of a payload without names: the magic, a number in hexadecimal, and padding. */
#define NUMBERED_MAGIC "07070X"
#define NUMBERED_HEADER_BYTES 16
#define NUMBER_DIGITS 8
#define TRAILER_MAGIC "070701"
#define CPIO_ALIGNMENT 4
#define UNPACK "Unpack it with `rpm2archive - <PACKAGE | tar -xz`, and give the folder."

enum package_kind {
	NO_PACKAGE,
	DEB,
	RPM,
};

struct package {
	struct inputs *inputs;
	const char *path, *origin;
	uint64_t size_bytes;
	struct archive *outer; /* the package file, as opposed to the tar archive in a .deb */
	char *block;
	/* Unread bytes of the current entry, or UINT64_MAX if libarchive tracks the entry's end. */
	uint64_t left_bytes;
};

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

static bool escapes(const char *path)
{
	return path[0] == '/' || unpack_path_goes_up(path);
}

/* Fills the block with more of the current file. Returns the length: 0 at its end, or -1. */
static ssize_t read_block(struct package *package, struct archive *files)
{
	size_t wanted = min_u64(package->left_bytes, UNPACK_BLOCK_BYTES);
	ssize_t length = wanted ? archive_read_data(files, package->block, wanted) : 0;

	if (package->left_bytes == UINT64_MAX)
		return length;
	package->left_bytes -= wanted;
	return length == (ssize_t)wanted ? length : -1;
}

/* The file's first LENGTH bytes are in the block. Returns a descriptor, or -1. */
static int unpack(struct package *package, struct archive *files, ssize_t length, struct error *err)
{
	int fd = unpack_file_create(err);
	bool ok = fd >= 0;

	while (ok && length > 0) {
		log_progress("unpacking %s: %d%%", package->path,
			     (int)(100 * archive_filter_bytes(package->outer, -1) /
				   package->size_bytes));
		ok = unpack_file_append(fd, package->block, (size_t)length, err);
		length = ok ? read_block(package, files) : 0;
	}
	if (ok && !length)
		return fd;
	if (ok)
		unpack_explain_damage(files, err);
	scoped_close(&fd);
	return -1;
}

/* LINK is what a hard link leads to, or "". */
static bool read_entry(struct package *package, struct archive *files, const char *name,
		       const char *link, struct error *err)
{
	SCOPED_FREE char *path =
		memory_printf("%s:/%s", package->path, name + (strncmp(name, "./", 2) ? 0 : 2));
	ssize_t length;
	int fd;

	if (escapes(name) || escapes(link)) {
		error_set(err, "its entry %s leads outside the package's folder", name);
		return error_remedy(
			err,
			"No valid package has such a path. Check where the package came from.");
	}
	length = read_block(package, files);
	if (length < 0)
		return unpack_explain_damage(files, err);
	if (length < SELFMAG || memcmp(package->block, ELFMAG, SELFMAG) != 0)
		return true;
	fd = unpack(package, files, length, err);
	if (fd >= 0)
		inputs_add_found(package->inputs, path, fd, package->origin);
	return fd >= 0;
}

static bool read_files(struct package *package, struct archive *files, struct error *err)
{
	struct archive_entry *entry;
	bool failed;

	while (unpack_next_entry(files, &entry, &failed)) {
		if (!read_entry(package, files, archive_entry_pathname(entry) ?: "",
				archive_entry_hardlink(entry) ?: "", err))
			return false;
	}
	return !failed || unpack_explain_damage(files, err);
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

static bool open_outer(struct package *package, int (*support_format)(struct archive *),
		       struct error *err)
{
	archive_read_support_filter_rpm(package->outer);
	support_format(package->outer);
	return archive_read_open_filename(package->outer, package->path, UNPACK_BLOCK_BYTES) ==
		       ARCHIVE_OK ||
	       unpack_explain_damage(package->outer, err);
}

static bool read_deb(struct package *package, struct error *err)
{
	SCOPED(archive) files = unpack_reader_create();
	struct archive_entry *member;
	bool failed;

	if (!open_outer(package, archive_read_support_format_ar, err))
		return false;
	archive_read_support_format_tar(files);
	while (unpack_next_entry(package->outer, &member, &failed)) {
		if (strncmp(archive_entry_pathname(member) ?: "", "data.tar", 8) != 0)
			continue;
		if (archive_read_open(files, package->outer, NULL, read_member, NULL) != ARCHIVE_OK)
			return unpack_explain_damage(files, err);
		return read_files(package, files, err);
	}
	return unpack_explain_damage(package->outer, err);
}

static bool skip(struct package *package, uint64_t bytes, struct error *err)
{
	for (package->left_bytes = bytes; package->left_bytes;) {
		if (read_block(package, package->outer) < 0)
			return unpack_explain_damage(package->outer, err);
	}
	return true;
}

/* libarchive does not know this form of cpio, and only undoes its compression. */
static bool read_numbered_files(struct package *package, const struct rpm_header *header,
				struct error *err)
{
	char *digits = package->block + strlen(NUMBERED_MAGIC), *end;
	struct archive_entry *whole;

	if (archive_read_next_header(package->outer, &whole) != ARCHIVE_OK)
		return unpack_explain_damage(package->outer, err);
	while (skip(package, NUMBERED_HEADER_BYTES, err)) {
		const struct rpm_file *file;
		uint64_t number;

		if (!memcmp(package->block, TRAILER_MAGIC, strlen(TRAILER_MAGIC)))
			return true;
		digits[NUMBER_DIGITS] = '\0';
		number = strtoull(digits, &end, 16);
		if (memcmp(package->block, NUMBERED_MAGIC, strlen(NUMBERED_MAGIC)) != 0 || *end ||
		    number >= header->file_count) {
			error_set(err,
				  "its payload has an entry that its header does not describe");
			return error_remedy(
				err, "If `rpm -K` finds it damaged, fetch it again. " UNPACK);
		}
		file = &header->files[number];
		package->left_bytes = min_u64(file->payload_bytes, INT64_MAX);
		if (!read_entry(package, package->outer, file->path, "", err) ||
		    !skip(package, package->left_bytes + -file->payload_bytes % CPIO_ALIGNMENT,
			  err))
			break;
	}
	return false;
}

static bool read_rpm(struct package *package, struct error *err)
{
	RELEASED_BY(rpm_header_release) struct rpm_header header = { 0 };

	if (!rpm_header_read(&header, package->path, err))
		return false;
	if (strcmp(header.format, "cpio") != 0 ||
	    fnmatch("@(gzip|bzip2|lzma|xz|zstd)", header.compressor, FNM_EXTMATCH) != 0) {
		error_set(err, "symgen cannot read its payload, which is %.20s compressed by %.20s",
			  header.format, header.compressor);
		return error_remedy(err, UNPACK);
	}
	if (header.file_count)
		return open_outer(package, archive_read_support_format_raw, err) &&
		       read_numbered_files(package, &header, err);
	return open_outer(package, archive_read_support_format_cpio, err) &&
	       read_files(package, package->outer, err);
}

void inputs_add_package(struct inputs *inputs, const char *path)
{
	enum package_kind kind = kind_of(path);
	SCOPED(archive) outer = unpack_reader_create();
	SCOPED_FREE char *block = memory_alloc(UNPACK_BLOCK_BYTES, 1);
	struct package package = { .inputs = inputs,
				   .path = path,
				   .origin = version_in_name(&inputs->known.arena, path, kind),
				   .outer = outer,
				   .block = block,
				   .left_bytes = UINT64_MAX };
	size_t before = inputs->known.count;
	struct stat status = { 0 };
	struct error err;

	stat(path, &status);
	package.size_bytes = max_u64((uint64_t)status.st_size, 1);
	if (kind == DEB ? read_deb(&package, &err) : read_rpm(&package, &err))
		return;
	known_files_truncate(&inputs->known, before);
	error_wrap(&err, "cannot use the package %s", path);
	inputs_fail(inputs, &err);
}
