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
	struct arena texts, spare_texts;
	uint64_t forgotten; /* the most ops that a forgotten thing may have had */
};

/* The entry of KEY, for the caller to add to. It is valid until the next call. */
struct counted *top_counts_get(struct top_counts *counts, const struct counted_key *key);
/* Puts `items` in order of their ops. Nothing can be added after that. */
void top_counts_sort(struct top_counts *counts);
void top_counts_release(struct top_counts *counts);
