#include "symgen/input/unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "schema/base/buffer.h"
#include "schema/base/memory.h"

struct archive *unpack_reader_create(void)
{
	struct archive *archive = archive_read_new();

	archive_read_support_filter_gzip(archive);
	archive_read_support_filter_bzip2(archive);
	archive_read_support_filter_lzma(archive);
	archive_read_support_filter_xz(archive);
	archive_read_support_filter_zstd(archive);
	return archive;
}

/* A name that is not in this locale's encoding is only a warning. */
bool unpack_next_entry(struct archive *archive, struct archive_entry **entry, bool *failed)
{
	int status = archive_read_next_header(archive, entry);

	*failed = status != ARCHIVE_OK && status != ARCHIVE_WARN && status != ARCHIVE_EOF;
	return !*failed && status != ARCHIVE_EOF;
}

bool unpack_explain_damage(struct archive *archive, struct error *err)
{
	error_set(err, "it is damaged or cut short: %s",
		  archive_error_string(archive) ?: "it ends too soon");
	return error_remedy(err, "Fetch it again, or unpack it and give the folder.");
}

bool unpack_path_goes_up(const char *path)
{
	SCOPED_FREE char *framed = memory_printf("/%s/", path);

	return strstr(framed, "/../");
}

static const char *temporary_folder(void)
{
	return getenv("TMPDIR") ?: "/var/tmp";
}

static bool explain_write_failure(int code, struct error *err)
{
	error_errno(err, code, "cannot unpack into %s", temporary_folder());
	if (code == EMFILE)
		return error_remedy(err, "Each ELF file is held open. Raise `ulimit -Hn`.");
	return error_remedy(err, "Set TMPDIR to a folder with room for the debug files.");
}

int unpack_file_create(struct error *err)
{
	SCOPED_FREE char *name = memory_printf("%s/cephtrace-symgen.XXXXXX", temporary_folder());
	int fd = mkostemp(name, O_CLOEXEC);

	if (fd >= 0 && unlink(name) == 0)
		return fd;
	explain_write_failure(errno, err);
	scoped_close(&fd);
	return -1;
}

bool unpack_file_append(int fd, const char *bytes, size_t length, struct error *err)
{
	return write_all(fd, bytes, length) == length || explain_write_failure(errno, err);
}
