/* Open addressing with linear probing; a removal closes its gap, so there are no tombstones. */
#include "schema/base/hash_map.h"

#include <stdlib.h>

#include "schema/base/memory.h"

struct hash_slot {
	struct hash_key key;
	void *value;
};

static uint64_t mix(uint64_t state, uint64_t word)
{
	state = (state ^ word) * 0x9e3779b97f4a7c15;
	return state ^ state >> 32;
}

uint64_t hash_key_mix(struct hash_key key)
{
	return mix(mix(mix(0, key.a), key.b), key.c);
}

static size_t home_of(const struct hash_map *map, struct hash_key key)
{
	return hash_key_mix(key) & (map->capacity - 1);
}

/* The slot that holds KEY, or else the empty one where it belongs. */
static struct hash_slot *find(const struct hash_map *map, struct hash_key key)
{
	for (size_t i = home_of(map, key);; i = (i + 1) & (map->capacity - 1)) {
		struct hash_slot *slot = &map->slots[i];

		if (!slot->value ||
		    (slot->key.a == key.a && slot->key.b == key.b && slot->key.c == key.c))
			return slot;
	}
}

static void grow(struct hash_map *map)
{
	struct hash_map old = *map;

	map->capacity = old.capacity ? 2 * old.capacity : 16;
	map->slots = memory_alloc(map->capacity, sizeof(*map->slots));
	for (size_t i = 0; i < old.capacity; i++) {
		if (old.slots[i].value)
			*find(map, old.slots[i].key) = old.slots[i];
	}
	free(old.slots);
}

void *hash_map_get(const struct hash_map *map, struct hash_key key)
{
	return map->count ? find(map, key)->value : NULL;
}

void hash_map_put(struct hash_map *map, struct hash_key key, void *value)
{
	struct hash_slot *slot;

	if (4 * (map->count + 1) > 3 * map->capacity)
		grow(map);
	slot = find(map, key);
	map->count += !slot->value;
	*slot = (struct hash_slot){ key, value };
}

void *hash_map_remove(struct hash_map *map, struct hash_key key)
{
	struct hash_slot *slot = map->count ? find(map, key) : NULL;
	void *value = slot ? slot->value : NULL;
	size_t mask = map->capacity - 1, gap;

	if (!value)
		return NULL;
	gap = (size_t)(slot - map->slots);
	for (size_t i = (gap + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
		size_t displacement = (i - home_of(map, map->slots[i].key)) & mask;

		if (displacement >= ((i - gap) & mask)) {
			map->slots[gap] = map->slots[i];
			gap = i;
		}
	}
	map->slots[gap].value = NULL;
	map->count--;
	return value;
}

void *hash_map_next(const struct hash_map *map, size_t *position)
{
	while (*position < map->capacity) {
		void *value = map->slots[(*position)++].value;

		if (value)
			return value;
	}
	return NULL;
}

void hash_map_release(struct hash_map *map)
{
	free(map->slots);
	*map = (struct hash_map){ 0 };
}
