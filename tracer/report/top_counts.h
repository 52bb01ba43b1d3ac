/*
 * Finds the most frequent of any number of keys, in fixed memory.
 *
 * Counts are exact until the table is full. Then the rarer half is evicted. A key that is added
 * after an eviction may have had up to `max_missed_ops` ops before, and all its later ops count.
 */
#pragma once

#include "schema/row/names.h"

struct top_key {
	const struct value *cluster, *name; /* interned names, or NULL */
	uint64_t number;
	struct value text, namespace;	   /* at most NAME_MAX_BYTES */
	uint64_t namespace_hash, cut_hash; /* see op_record; they tell truncated names apart */
};

struct top_entry {
	uint64_t hash; /* of the key; keys with equal hashes count as one */
	/* The caller adds to these. */
	uint64_t ops, bytes;
	uint64_t timed_ops, latency_us, max_us;
	const struct value *comm, *host; /* of a client */

	uint64_t max_missed_ops;
	struct top_key key;
};

/* A zeroed struct is empty. */
struct top_counts {
	size_t capacity; /* a power of two up to 32,768; 0 for 32,768 */
	struct top_entry *entries;
	size_t count;
	uint16_t *slots; /* a hash table of indexes of `entries`, plus one; 0 is an empty slot */
	struct arena texts;
	uint64_t max_evicted_ops; /* the most ops that a key without an entry may have had */
	/* Indexed by hash. Such a key had at most `max_evicted_ops` minus its margin. */
	uint8_t *margins;
};

/* Finds or adds the entry for KEY. The entry is valid until the next call. */
struct top_entry *top_counts_get(struct top_counts *counts, const struct top_key *key);
/* An array of the `count` entries, with the most ops first. The caller frees the array. */
const struct top_entry **top_counts_sorted(const struct top_counts *counts);
void top_counts_release(struct top_counts *counts);
