/*
 * Replaces names by keyed hashes. With one key, a name always gets the same hash.
 *
 * Only text that is known to be Ceph's or our own is kept, so a column that is added later is
 * hidden until it is listed here.
 */
#pragma once

#include "schema/base/arena.h"
#include "tracer/export/siphash.h"
#include "tracer/store/codec/metadata.h"

/* What these return points into ARENA and into what they were given. */
struct row redact_row(struct siphash_key key, const struct row *row, struct arena *arena);
/* The result has no kind if the whole fact has to go. */
struct metadata redact_metadata(struct siphash_key key, const struct metadata *fact,
				struct arena *arena);
