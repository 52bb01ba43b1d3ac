/*
 * What the readers of packages and of images share. A file that they unpack goes to a temporary
 * file that has no name, so no path in an archive is ever written to, and nothing is left behind
 * however the run ends.
 */
#pragma once

#include <archive.h>
#include <archive_entry.h>

#include "schema/base/error.h"
#include "schema/base/scoped.h"

#define UNPACK_BLOCK_BYTES (256 << 10)

/* The reader supports the usual compression filters. The caller adds the archive format. */
struct archive *unpack_reader_create(void);
DEFINE_SCOPED(archive, archive_read_free)

/* False at the end, and after a failure, which sets *FAILED. */
bool unpack_next_entry(struct archive *archive, struct archive_entry **entry, bool *failed);
/* Sets ERR to why ARCHIVE could not be read, and returns false. */
bool unpack_explain_damage(struct archive *archive, struct error *err);
/* Whether one of PATH's components is "..". */
bool unpack_path_goes_up(const char *path);

/* An empty temporary file, or -1. */
int unpack_file_create(struct error *err);
bool unpack_file_append(int fd, const char *bytes, size_t length, struct error *err);
