#include "tracer/analysis/report/top_counts.h"

#include <stdlib.h>

#define DEFAULT_CAPACITY 32768
#define SLOTS_PER_ITEM 4
#define LEVELS 1024

static uint16_t *slot_of(const struct top_counts *counts, uint64_t hash)
{
	size_t mask = SLOTS_PER_ITEM * counts->capacity - 1;

	for (size_t i = hash & mask;; i = (i + 1) & mask) {
		if (!counts->slots[i] || counts->items[counts->slots[i] - 1].hash == hash)
			return &counts->slots[i];
	}
}

static void keep_text(struct arena *arena, struct value *text)
{
	if (value_present(text) && text->length)
		text->text = arena_copy(arena, text->text, text->length);
}

/* The least bound that half of the items do not exceed. */
static uint64_t middle_bound(const struct top_counts *counts)
{
	for (unsigned bits = 0;; bits += 8) {
		uint64_t step = 1ull << bits;
		uint16_t levels[LEVELS + 1] = { 0 };
		size_t below = 0;

		for (const struct counted *item = counts->items;
		     item < counts->items + counts->count; item++)
			levels[min_u64((item->ops + item->missed - counts->forgotten + step - 1) >>
					       bits,
				       LEVELS)]++;
		for (size_t level = 0; level < LEVELS; level++) {
			below += levels[level];
			if (2 * below >= counts->count)
				return counts->forgotten + level * step;
		}
	}
}

static void forget_rarer_half(struct top_counts *counts)
{
	struct arena old_texts = counts->texts;
	size_t kept = 0;

	counts->forgotten = middle_bound(counts);
	counts->texts = counts->spare_texts;
	memset(counts->slots, 0, SLOTS_PER_ITEM * counts->capacity * sizeof(*counts->slots));
	for (size_t i = 0; i < counts->count; i++) {
		if (counts->items[i].ops + counts->items[i].missed <= counts->forgotten)
			continue;
		counts->items[kept] = counts->items[i];
		keep_text(&counts->texts, &counts->items[kept].key.text);
		*slot_of(counts, counts->items[kept].hash) = (uint16_t)(kept + 1);
		kept++;
	}
	counts->count = kept;
	arena_reset(&old_texts);
	counts->spare_texts = old_texts;
}

/* No address goes into it, so that each run forgets the same things. */
static uint64_t hash_of(const struct counted_key *key)
{
	uint64_t hash = hash_key_mix((struct hash_key){ key->number, name_serial(key->cluster),
							name_serial(key->name) });

	return value_present(&key->text) ? text_hash(hash, &key->text) : hash;
}

struct counted *top_counts_get(struct top_counts *counts, const struct counted_key *key)
{
	uint64_t hash = hash_of(key);
	struct counted *item;
	uint16_t *slot;

	if (!counts->items) {
		counts->capacity = counts->capacity ?: DEFAULT_CAPACITY;
		counts->items = memory_alloc(counts->capacity, sizeof(*counts->items));
		counts->slots =
			memory_alloc(SLOTS_PER_ITEM * counts->capacity, sizeof(*counts->slots));
	}
	slot = slot_of(counts, hash);
	if (*slot)
		return &counts->items[*slot - 1];
	if (counts->count == counts->capacity) {
		forget_rarer_half(counts);
		slot = slot_of(counts, hash);
	}
	item = &counts->items[counts->count++];
	*slot = (uint16_t)counts->count;
	*item = (struct counted){ .hash = hash, .missed = counts->forgotten, .key = *key };
	keep_text(&counts->texts, &item->key.text);
	return item;
}

static int compare_items(const void *left, const void *right)
{
	const struct counted *a = left, *b = right;
	int order = COMPARE(b->ops, a->ops);

	order = order ?: COMPARE(b->bytes, a->bytes);
	order = order ?: COMPARE(b->latency_us, a->latency_us);
	return order ?: COMPARE(a->hash, b->hash);
}

void top_counts_sort(struct top_counts *counts)
{
	if (counts->count)
		qsort(counts->items, counts->count, sizeof(*counts->items), compare_items);
}

void top_counts_release(struct top_counts *counts)
{
	free(counts->items);
	free(counts->slots);
	arena_release(&counts->texts);
	arena_release(&counts->spare_texts);
}
