/*
 * A map from three integers to a pointer that is never NULL. A zeroed struct is an empty map.
 * The caller owns what it points to.
 */
#pragma once

#include "schema/base/macros.h"

struct hash_key {
	uint64_t a, b, c;
};

struct hash_slot {
	struct hash_key key;
	void *value;
};

struct hash_map {
	struct hash_slot *slots;
	size_t capacity; /* zero or a power of two */
	size_t count;
};

/* The hash for all text. It is not cryptographic. SEED is 0, or the hash of what comes before. */
uint64_t hash_bytes(uint64_t seed, const char *bytes, size_t length);
uint64_t hash_string(uint64_t seed, const char *text);

static inline uint64_t hash_step(uint64_t state, uint64_t word)
{
	state = (state ^ word) * 0x9e3779b97f4a7c15;
	return state ^ state >> 32;
}

/*
 * Every bit of the result depends on every bit of the key, so any of its bits can be an index. One
 * hash_step mixes a word's top bits only as far down as bit 31, so `c` needs a further step.
 */
static inline uint64_t hash_key_mix(struct hash_key key)
{
	uint64_t state = hash_step(hash_step(hash_step(0, key.a), key.b), key.c);

	return hash_step(state, state >> 29);
}

/* The slot that holds KEY, or else the empty one where it belongs. The capacity must not be 0. */
static inline struct hash_slot *hash_map_slot(const struct hash_map *map, struct hash_key key)
{
	for (size_t i = hash_key_mix(key);; i++) {
		struct hash_slot *slot = &map->slots[i & (map->capacity - 1)];

		if (!slot->value ||
		    (slot->key.a == key.a && slot->key.b == key.b && slot->key.c == key.c))
			return slot;
	}
}

static inline void *hash_map_get(const struct hash_map *map, struct hash_key key)
{
	return map->count ? hash_map_slot(map, key)->value : NULL;
}

/* Replaces any earlier entry. */
void hash_map_put(struct hash_map *map, struct hash_key key, void *value);
/* Returns what was removed, or NULL. */
void *hash_map_remove(struct hash_map *map, struct hash_key key);
/* Yields each value once, then NULL. *POSITION starts at 0; the map must not change meanwhile. */
void *hash_map_next(const struct hash_map *map, size_t *position);
/* An array of the `count` values, for the caller to free. COMPARE is as for qsort. */
void **hash_map_sorted(const struct hash_map *map, int (*compare)(const void *, const void *));
/* Empties the map, and keeps its capacity. */
void hash_map_clear(struct hash_map *map);
void hash_map_release(struct hash_map *map);
/* Also frees each value. */
void hash_map_release_with_values(struct hash_map *map);
