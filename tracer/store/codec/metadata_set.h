/*
 * The current facts of a recording, held as they are stored. A zeroed struct is an empty set.
 *
 * A busy host makes facts without end, so the set forgets: of each kind it keeps the
 * MAX_METADATA_PER_KIND that changed last.
 */
#pragma once

#include "schema/base/arena.h"
#include "tracer/store/codec/metadata.h"
#include "tracer/store/codec/wire.h"

#define MAX_METADATA_PER_KIND 1000

struct metadata_set {
	struct stored_metadata *entries; /* the oldest first */
	size_t count;
	size_t total_bytes;
	bool changed; /* since the last metadata_set_append */
};

/* Copies FACT in place of any with its kind and id. */
void metadata_set_put(struct metadata_set *set, const struct metadata *entry);
/* Puts each stored fact that is left in FROM. Returns false if one is malformed. */
bool metadata_set_take(struct metadata_set *set, struct cursor *from);
void metadata_set_copy(struct metadata_set *set, const struct metadata_set *from);

/* Appends all the facts, or those that changed since the last call. */
void metadata_set_append(struct metadata_set *set, bool all, struct buffer *out);
/* The set's `count` facts, valid while neither the set nor ARENA changes. */
const struct metadata *metadata_set_list(const struct metadata_set *set, struct arena *arena);

void metadata_set_release(struct metadata_set *set);
