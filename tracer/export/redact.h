/*
 * Replaces names by keyed hashes. With one key, a name always gets the same hash.
 *
 * Redaction goes by column, not by row type. Unless redact.c lists a column as public, its text is
 * hashed and its lists are dropped. So a new column or row type is redacted by default.
 */
#pragma once

#include "schema/base/arena.h"
#include "tracer/export/siphash.h"
#include "tracer/store/codec/metadata.h"

/* The results point into ARENA and into the originals. */
struct row redact_row(struct siphash_key key, const struct row *row, struct arena *arena);
/* The result's `kind` is NULL if the whole entry must be dropped. */
struct metadata redact_metadata(struct siphash_key key, const struct metadata *metadata,
				struct arena *arena);
