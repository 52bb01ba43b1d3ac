/*
 * Finds the most frequent of any number of things in fixed memory.
 *
 * Counts are exact until the table is full. Then the rarer half is forgotten, and a thing that
 * comes after that may have had up to `missed` ops before. Every op from then on is counted.
 */
#pragma once

#include "schema/row/names.h"

#define MARGINS_PER_ITEM 8

struct counted_key {
	const struct value *cluster, *name; /* names, or NULL */
	uint64_t number;
	struct value text, namespace;	   /* at most NAME_MAX_BYTES */
	uint64_t namespace_hash, cut_hash; /* as in a part; they tell longer names apart */
};

struct counted {
	uint64_t hash; /* which stands for the key */
	uint64_t ops, missed, bytes;
	uint64_t timed_ops, latency_us;
	struct counted_key key;
	const struct value *comm, *host; /* of a client */
};

/* A zeroed struct is empty. */
struct top_counts {
	size_t capacity; /* a power of two, up to 32,768, which is what 0 stands for */
	struct counted *items;
	size_t count;
	uint16_t *slots; /* an index of `items`, plus one */
	size_t slot_count;
	struct arena texts, spare_texts;
	uint64_t forgotten; /* the most ops that a thing which is not in `items` may have had */
	uint8_t *margins;   /* by hash: how far below that such things are, at least */
};

/* No address goes into it, so that each run forgets the same things. */
static inline uint64_t counted_hash(const struct counted_key *key)
{
	uint64_t names = (uint64_t)name_serial(key->cluster) << 32 | name_serial(key->name);
	uint64_t hash = hash_key_mix(
		(struct hash_key){ key->number, names, key->namespace_hash + key->cut_hash });

	return value_present(&key->text) ? text_hash(hash, &key->text) : hash;
}

/* Slots go by the low bits. */
static inline uint8_t *top_counts_margin(const struct top_counts *counts, uint64_t hash)
{
	return &counts->margins[hash >> 32 & (MARGINS_PER_ITEM * counts->capacity - 1)];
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

/* These ask the CPU to fetch what top_counts_find will need: the first, and later the second. */
static ALWAYS_INLINE void top_counts_expect_slot(const struct top_counts *counts, uint64_t hash)
{
	if (counts->slot_count)
		__builtin_prefetch(&counts->slots[hash & (counts->slot_count - 1)]);
	if (counts->margins)
		__builtin_prefetch(top_counts_margin(counts, hash));
}

static ALWAYS_INLINE void top_counts_expect_item(const struct top_counts *counts, uint64_t hash)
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
