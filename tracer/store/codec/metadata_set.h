/*
 * The current metadata of a recording, held in its encoded form. A zeroed struct is an empty set.
 *
 * A busy host adds entries without end, so the set keeps only the MAX_METADATA_PER_KIND most
 * recently changed entries of each kind.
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

/* Copies ENTRY. It replaces the entry with the same kind and id, if there is one. */
void metadata_set_put(struct metadata_set *set, const struct metadata *entry);
/* Puts each encoded entry that is left in FROM. Returns false if one is malformed. */
bool metadata_set_take(struct metadata_set *set, struct cursor *from);
void metadata_set_copy(struct metadata_set *set, const struct metadata_set *from);

/* Appends all entries, or those that changed since the last call. */
void metadata_set_append(struct metadata_set *set, bool all, struct buffer *out);
/* The set's `count` entries, valid while neither the set nor ARENA changes. */
const struct metadata *metadata_set_list(const struct metadata_set *set, struct arena *arena);

void metadata_set_release(struct metadata_set *set);
