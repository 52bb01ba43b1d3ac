/*
 * Finds the most frequent of any number of things in fixed memory.
 *
 * Counts are exact until the table is full. Then the rarer half is forgotten, and a thing that
 * comes after that may have had up to `missed` ops before.
 */
#pragma once

#include "tracer/analysis/names.h"

struct counted_key {
	const struct value *cluster, *name; /* names, or NULL */
	uint64_t number;
	struct value text; /* at most NAME_MAX_BYTES */
};

struct counted {
	uint64_t hash; /* which stands for the key */
	uint64_t ops, missed, bytes;
	uint64_t timed_ops, latency_us;
	struct counted_key key;
	const struct value *comm, *host; /* of its first op */
};

/* A zeroed struct is empty. */
struct top_counts {
	size_t capacity; /* a power of two, up to 32,768, which is what 0 stands for */
	struct counted *items;
	size_t count;
	uint16_t *slots; /* an index of `items`, plus one */
	size_t slot_count;
	struct arena texts, spare_texts;
	uint64_t forgotten; /* the most ops that a forgotten thing may have had */
};

/* No address goes into it, so that each run forgets the same things. */
static inline uint64_t counted_hash(const struct counted_key *key)
{
	uint64_t names = (uint64_t)name_serial(key->cluster) << 32 | name_serial(key->name);
	uint64_t hash = hash_step(hash_step(0, key->number), names);

	return value_present(&key->text) ? text_hash(hash, &key->text) : hash;
}

/* The entry with HASH, for the caller to add to, or NULL. It is valid until the next insertion. */
static inline struct counted *top_counts_find(const struct top_counts *counts, uint64_t hash)
{
	size_t mask = counts->slot_count - 1, slot;

	if (!counts->slot_count)
		return NULL;
	for (size_t i = hash; (slot = counts->slots[i & mask]); i++) {
		if (counts->items[slot - 1].hash == hash)
			return &counts->items[slot - 1];
	}
	return NULL;
}

/* Asks the CPU to fetch what top_counts_find will need. */
static inline void top_counts_expect(const struct top_counts *counts, uint64_t hash)
{
	size_t slot = counts->slot_count ? counts->slots[hash & (counts->slot_count - 1)] : 0;

	if (slot) {
		__builtin_prefetch(&counts->items[slot - 1].hash);
		__builtin_prefetch(&counts->items[slot - 1].latency_us);
	}
}

/* Adds an entry for KEY, which has HASH and was not found. */
struct counted *top_counts_insert(struct top_counts *counts, uint64_t hash,
				  const struct counted_key *key);

static inline struct counted *top_counts_get(struct top_counts *counts,
					     const struct counted_key *key)
{
	uint64_t hash = counted_hash(key);

	return top_counts_find(counts, hash) ?: top_counts_insert(counts, hash, key);
}

/* Puts `items` in order of their ops. Nothing can be added after that. */
void top_counts_sort(struct top_counts *counts);
void top_counts_release(struct top_counts *counts);
