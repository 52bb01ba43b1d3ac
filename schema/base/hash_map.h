/*
 * A map from three integers to a pointer that is never NULL. A zeroed struct is an empty map.
 * The map does not own what it points to.
 */
#pragma once

#include "schema/base/macros.h"

struct hash_key {
	uint64_t a, b, c;
};

struct hash_map {
	struct hash_slot *slots;
	size_t capacity; /* zero or a power of two */
	size_t count;
};

uint64_t hash_key_mix(struct hash_key key);

void *hash_map_get(const struct hash_map *map, struct hash_key key);
/* Replaces any earlier entry. */
void hash_map_put(struct hash_map *map, struct hash_key key, void *value);
/* Returns what was removed, or NULL. */
void *hash_map_remove(struct hash_map *map, struct hash_key key);
/* Yields each value once, then NULL. *POSITION starts at 0; the map must not change meanwhile. */
void *hash_map_next(const struct hash_map *map, size_t *position);
void hash_map_release(struct hash_map *map);
