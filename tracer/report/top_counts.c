#include "tracer/report/top_counts.h"

#include <stdlib.h>

#define DEFAULT_CAPACITY 32768
#define SLOTS_PER_ENTRY 4
#define MARGINS_PER_ENTRY 8

/* No address goes into the hash, so that every run evicts the same keys. */
static uint64_t hash_of(const struct top_key *key)
{
	uint64_t names = (uint64_t)name_serial(key->cluster) << 32 | name_serial(key->name);
	uint64_t hash = hash_key_mix(
		(struct hash_key){ key->number, names, key->namespace_hash + key->cut_hash });

	return value_present(&key->text) ? text_hash(hash, &key->text) : hash;
}

/* The slot of the entry with HASH, or else the empty slot where that entry belongs. */
static uint16_t *slot_of(const struct top_counts *counts, uint64_t hash)
{
	for (uint64_t i = hash;; i++) {
		uint16_t *slot = &counts->slots[i & (SLOTS_PER_ENTRY * counts->capacity - 1)];

		if (!*slot || counts->entries[*slot - 1].hash == hash)
			return slot;
	}
}

static uint8_t *margin_of(const struct top_counts *counts, uint64_t hash)
{
	return &counts->margins[hash >> 32 & (MARGINS_PER_ENTRY * counts->capacity - 1)];
}

static uint64_t max_ops_of(const struct top_entry *entry)
{
	return entry->ops + entry->max_missed_ops;
}

static void copy_text(struct arena *arena, struct value *text)
{
	if (value_present(text) && text->length)
		text->text = arena_copy(arena, text->text, text->length);
}

static struct top_entry *append_entry(struct top_counts *counts, struct top_entry entry)
{
	struct top_entry *added = &counts->entries[counts->count++];

	*added = entry;
	copy_text(&counts->texts, &added->key.text);
	copy_text(&counts->texts, &added->key.namespace);
	*slot_of(counts, added->hash) = (uint16_t)counts->count;
	return added;
}

static bool half_are_within(const struct top_counts *counts, uint64_t bound)
{
	size_t within = 0;

	for (size_t i = 0; i < counts->count; i++)
		within += max_ops_of(&counts->entries[i]) <= bound;
	return 2 * within >= counts->count;
}

/* The median of the entries' ops, or `max_evicted_ops` if that is higher. An exponential search. */
static uint64_t median_ops(const struct top_counts *counts)
{
	uint64_t too_low = counts->max_evicted_ops, step = 1;

	if (half_are_within(counts, too_low))
		return too_low;
	for (; !half_are_within(counts, too_low + step); step *= 2)
		too_low += step;
	while (step /= 2)
		too_low += half_are_within(counts, too_low + step) ? 0 : step;
	return too_low + 1;
}

static void raise_max_evicted_ops(struct top_counts *counts, uint64_t bound)
{
	size_t count = MARGINS_PER_ENTRY * counts->capacity;
	uint64_t rise = min_u64(bound - counts->max_evicted_ops, UINT8_MAX);

	counts->margins = counts->margins ?: memory_alloc(count, 1);
	for (size_t i = 0; rise && i < count; i++)
		counts->margins[i] = (uint8_t)min_u64(counts->margins[i] + rise, UINT8_MAX);
	counts->max_evicted_ops = bound;
}

static void evict_rarer_half(struct top_counts *counts)
{
	struct arena old_texts = counts->texts;
	size_t old_count = counts->count;

	raise_max_evicted_ops(counts, median_ops(counts));
	counts->texts = (struct arena){ 0 };
	counts->count = 0;
	memset(counts->slots, 0, SLOTS_PER_ENTRY * counts->capacity * sizeof(*counts->slots));
	for (size_t i = 0; i < old_count; i++) {
		uint64_t max_ops = max_ops_of(&counts->entries[i]);
		uint8_t *margin = margin_of(counts, counts->entries[i].hash);

		if (max_ops > counts->max_evicted_ops)
			append_entry(counts, counts->entries[i]);
		else
			*margin = (uint8_t)min_u64(*margin, counts->max_evicted_ops - max_ops);
	}
	arena_release(&old_texts);
}

struct top_entry *top_counts_get(struct top_counts *counts, const struct top_key *key)
{
	uint64_t hash = hash_of(key), missed = 0;
	size_t slot;

	if (!counts->entries) {
		counts->capacity = counts->capacity ?: DEFAULT_CAPACITY;
		counts->entries = memory_alloc(counts->capacity, sizeof(*counts->entries));
		counts->slots =
			memory_alloc(SLOTS_PER_ENTRY * counts->capacity, sizeof(*counts->slots));
	}
	slot = *slot_of(counts, hash);
	if (slot)
		return &counts->entries[slot - 1];
	if (counts->count == counts->capacity)
		evict_rarer_half(counts);
	if (counts->margins)
		missed = counts->max_evicted_ops - *margin_of(counts, hash);
	return append_entry(counts,
			    (struct top_entry){ hash, .max_missed_ops = missed, .key = *key });
}

static int compare_entries(const void *left, const void *right)
{
	const struct top_entry *a = *(const struct top_entry *const *)left;
	const struct top_entry *b = *(const struct top_entry *const *)right;
	int order = COMPARE(b->ops, a->ops);

	order = order ?: COMPARE(b->bytes, a->bytes);
	order = order ?: COMPARE(b->latency_us, a->latency_us);
	return order ?: COMPARE(a->hash, b->hash);
}

const struct top_entry **top_counts_sorted(const struct top_counts *counts)
{
	const struct top_entry **sorted = memory_alloc(counts->count, sizeof(*sorted));

	for (size_t i = 0; i < counts->count; i++)
		sorted[i] = &counts->entries[i];
	qsort((void *)sorted, counts->count, sizeof(*sorted), compare_entries);
	return sorted;
}

void top_counts_release(struct top_counts *counts)
{
	free(counts->entries);
	free(counts->margins);
	free(counts->slots);
	arena_release(&counts->texts);
}
