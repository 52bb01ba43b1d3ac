/* Open addressing with linear probing, in slots half the size of a hash_map's. */
#include "tracer/store/read/serial_index.h"

#include <string.h>

#include "schema/base/hash_map.h"
#include "schema/base/memory.h"

struct serial_slot {
	uint64_t hash; /* of the serial; the hash function has no collisions */
	uint32_t chunk;
	uint16_t row;
	bool is_final, is_used;
};

struct serial_index {
	struct serial_slot *slots;
	size_t capacity, max_capacity, count;
	uint64_t first_hash, last_hash; /* the range of hashes that this pass handles */
};

struct serial_index *serial_index_create(size_t max_slots)
{
	struct serial_index *index = NEW(struct serial_index);

	index->capacity = 16;
	index->max_capacity = max_slots;
	index->slots = memory_alloc(index->capacity, sizeof(*index->slots));
	index->last_hash = UINT64_MAX;
	return index;
}

void serial_index_destroy(struct serial_index *index)
{
	free(index->slots);
	free(index);
}

/* The slot that holds HASH, or else the empty one where it belongs. */
static struct serial_slot *find_slot(const struct serial_index *index, uint64_t hash)
{
	for (size_t i = hash;; i++) {
		struct serial_slot *slot = &index->slots[i & (index->capacity - 1)];

		if (!slot->is_used || slot->hash == hash)
			return slot;
	}
}

static void grow(struct serial_index *index)
{
	struct serial_slot *old = index->slots;

	index->slots = memory_alloc(2 * index->capacity, sizeof(*index->slots));
	index->capacity *= 2;
	for (size_t i = 0; i < index->capacity / 2; i++) {
		if (old[i].is_used)
			*find_slot(index, old[i].hash) = old[i];
	}
	free(old);
}

/*
 * Drops finished ops and hashes beyond this pass's range, and reinserts the rest in place. It
 * starts at an empty slot, which no probe sequence crosses, so entries move only to slots that it
 * has already visited.
 */
static void sweep(struct serial_index *index)
{
	size_t start = 0;

	while (index->slots[start].is_used)
		start++;
	for (size_t i = start; i < start + index->capacity; i++) {
		struct serial_slot *slot = &index->slots[i & (index->capacity - 1)], entry = *slot;

		if (!entry.is_used)
			continue;
		slot->is_used = false;
		if (entry.is_final || entry.hash > index->last_hash)
			index->count--;
		else
			*find_slot(index, entry.hash) = entry;
	}
}

/* This leaves at least an eighth of the slots to fill before the next call: amortised O(1). */
static void make_room(struct serial_index *index)
{
	if (index->capacity >= index->max_capacity / 16)
		sweep(index);
	if (index->capacity < index->max_capacity && index->count > index->capacity / 2)
		grow(index);
	while (index->count > index->capacity / 8 * 5) {
		index->last_hash -= (index->last_hash - index->first_hash) / 5 + 1;
		sweep(index);
	}
}

bool serial_index_add(struct serial_index *index, uint64_t serial, struct row_place place,
		      struct row_place *replaced)
{
	uint64_t hash = hash_key_mix((struct hash_key){ .a = serial });
	struct serial_slot *slot;
	bool replaces;

	if (hash < index->first_hash || hash > index->last_hash)
		return false;
	slot = find_slot(index, hash);
	replaces = slot->is_used;
	*replaced = (struct row_place){ slot->chunk, slot->row, slot->is_final };
	*slot = (struct serial_slot){ hash, place.chunk, place.row, place.is_final, true };
	if (!replaces && ++index->count > index->capacity / 4 * 3)
		make_room(index);
	return replaces;
}

bool serial_index_next_pass(struct serial_index *index)
{
	if (index->last_hash == UINT64_MAX)
		return false;
	index->first_hash = index->last_hash + 1;
	index->last_hash = UINT64_MAX;
	memset(index->slots, 0, index->capacity * sizeof(*index->slots));
	index->count = 0;
	return true;
}
