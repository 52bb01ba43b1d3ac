/*
 * libarchive offers its hash functions only through the mtree format, which lists a digest for each
 * file that is written to it. So the bytes are written as the one file of such a listing.
 */
#include "symgen/input/blob_digest.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>

#include "schema/base/memory.h"

#define ALGORITHM_LENGTH 6 /* of "sha256" and "sha512" */

struct blob_digest {
	const char *expected;
	struct archive *writer;
	char listing[512];
	size_t listing_length;
};

static bool has_form(const char *text, const char *prefix, size_t digits)
{
	size_t start = strlen(prefix);

	return !strncmp(text, prefix, start) &&
	       strspn(text + start, "0123456789abcdef") == digits && !text[start + digits];
}

bool blob_digest_is_valid(const char *text)
{
	return has_form(text, "sha256:", 64) || has_form(text, "sha512:", 128);
}

struct blob_digest *blob_digest_create(const char *expected, struct error *err)
{
	SCOPED_FREE char *options = memory_printf("!all,%.*s", ALGORITHM_LENGTH, expected);
	SCOPED(blob_digest) digest = NEW(struct blob_digest);
	struct archive_entry *file = archive_entry_new();
	bool ok;

	digest->expected = expected;
	digest->writer = archive_write_new();
	archive_entry_set_pathname(file, "blob");
	archive_entry_set_filetype(file, AE_IFREG);
	archive_entry_set_size(file, INT64_MAX);
	ok = archive_write_set_format_mtree(digest->writer) == ARCHIVE_OK &&
	     archive_write_set_options(digest->writer, options) == ARCHIVE_OK &&
	     archive_write_open_memory(digest->writer, digest->listing, sizeof(digest->listing) - 1,
				       &digest->listing_length) == ARCHIVE_OK &&
	     archive_write_header(digest->writer, file) == ARCHIVE_OK;
	archive_entry_free(file);
	if (ok)
		return TAKE(digest);
	error_set(err, "libarchive cannot compute a digest: %s",
		  archive_error_string(digest->writer) ?: "it gives no reason");
	return NULL;
}

void blob_digest_destroy(struct blob_digest *digest)
{
	archive_write_free(digest->writer);
	free(digest);
}

void blob_digest_add(struct blob_digest *digest, const void *bytes, size_t length)
{
	archive_write_data(digest->writer, bytes, length);
}

bool blob_digest_check(struct blob_digest *digest, struct error *err)
{
	const char *wanted = digest->expected + ALGORITHM_LENGTH + 1, *found;

	archive_write_close(digest->writer);
	found = strstr(digest->listing, "digest=");
	if (!found) {
		error_set(err, "this libarchive was built without %.*s", ALGORITHM_LENGTH,
			  digest->expected);
		return error_remedy(err,
				    "Unpack `podman export` of the image, and give the folder.");
	}
	if (!strncmp(found + strlen("digest="), wanted, strlen(wanted)))
		return true;
	error_set(err, "it is damaged: its contents do not have the digest %s", digest->expected);
	return error_remedy(err, "Save or copy the image again.");
}
