/* Open addressing with linear probing; a removal closes its gap, so there are no tombstones. */
#include "schema/base/hash_map.h"

#include <stdlib.h>
#include <string.h>

#include "schema/base/memory.h"

static uint64_t absorb(uint64_t state, uint64_t first, uint64_t second)
{
	unsigned __int128 product =
		(unsigned __int128)(state ^ first) * (second ^ 0x9e3779b97f4a7c15);

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static uint64_t word_at(const char *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

uint64_t hash_bytes(uint64_t seed, const char *bytes, size_t length)
{
	uint64_t state = absorb(seed, (uint64_t)length << 8, 0), word = 0;
	size_t done = 0;

	if (length < 8) {
		for (size_t i = 0; i < length; i++)
			word = word << 8 | (uint8_t)bytes[i];
		return absorb(state, word, 0);
	}
	for (; length - done > 16; done += 16)
		state = absorb(state, word_at(bytes + done), word_at(bytes + done + 8));
	return absorb(state, word_at(bytes + min_u64(done, length - 8)),
		      word_at(bytes + length - 8));
}

uint64_t hash_string(uint64_t seed, const char *text)
{
	return hash_bytes(seed, text, strlen(text));
}

static size_t home_of(const struct hash_map *map, struct hash_key key)
{
	return hash_key_mix(key) & (map->capacity - 1);
}

static void grow(struct hash_map *map)
{
	struct hash_map old = *map;

	map->capacity = old.capacity ? 2 * old.capacity : 16;
	map->slots = memory_alloc(map->capacity, sizeof(*map->slots));
	for (size_t i = 0; i < old.capacity; i++) {
		if (old.slots[i].value)
			*hash_map_slot(map, old.slots[i].key) = old.slots[i];
	}
	free(old.slots);
}

void hash_map_put(struct hash_map *map, struct hash_key key, void *value)
{
	struct hash_slot *slot;

	if (4 * (map->count + 1) > 3 * map->capacity)
		grow(map);
	slot = hash_map_slot(map, key);
	map->count += !slot->value;
	*slot = (struct hash_slot){ key, value };
}

void *hash_map_remove(struct hash_map *map, struct hash_key key)
{
	struct hash_slot *slot = map->count ? hash_map_slot(map, key) : NULL;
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

void **hash_map_sorted(const struct hash_map *map, int (*compare)(const void *, const void *))
{
	void **values = memory_alloc(map->count, sizeof(*values));
	size_t position = 0;

	for (size_t i = 0; i < map->count; i++)
		values[i] = hash_map_next(map, &position);
	qsort((void *)values, map->count, sizeof(*values), compare);
	return values;
}

void hash_map_clear(struct hash_map *map)
{
	if (map->count)
		memset(map->slots, 0, map->capacity * sizeof(*map->slots));
	map->count = 0;
}

void hash_map_release(struct hash_map *map)
{
	free(map->slots);
	*map = (struct hash_map){ 0 };
}

void hash_map_release_with_values(struct hash_map *map)
{
	for (size_t i = 0; i < map->capacity; i++)
		free(map->slots[i].value);
	hash_map_release(map);
}
