#include "tracer/report/top_counts.h"

#include <stdlib.h>

#include "schema/base/fetch.h"

#define DEFAULT_CAPACITY 32768
#define SLOTS_PER_ITEM 8
#define LEAST_SLOTS 1024

static void enter(struct top_counts *counts, size_t index)
{
	size_t i = counts->items[index].hash;

	while (counts->slots[i & (counts->slot_count - 1)])
		i++;
	counts->slots[i & (counts->slot_count - 1)] = (uint16_t)(index + 1);
}

/* Slots that are no more than the items need stay in the CPU's cache. */
static void grow_slots(struct top_counts *counts)
{
	free(counts->slots);
	counts->slot_count = max_u64(2 * counts->slot_count, LEAST_SLOTS);
	counts->slots = memory_alloc(counts->slot_count, sizeof(*counts->slots));
	for (size_t i = 0; i < counts->count; i++)
		enter(counts, i);
}

static void keep_text(struct arena *arena, struct value *text)
{
	if (value_present(text) && text->length)
		text->text = arena_copy(arena, text->text, text->length);
}

static void keep_texts(struct arena *arena, struct counted_key *key)
{
	keep_text(arena, &key->text);
	keep_text(arena, &key->namespace);
}

static bool holds_for_half(const struct top_counts *counts, uint64_t bound)
{
	size_t below = 0;

	for (size_t i = 0; i < counts->count; i++)
		below += counts->items[i].ops + counts->items[i].missed <= bound;
	return 2 * below >= counts->count;
}

/* The least bound from `forgotten` on that half of the items do not exceed. It is usually near. */
static uint64_t middle_bound(const struct top_counts *counts)
{
	uint64_t too_low = counts->forgotten, step = 1;

	if (holds_for_half(counts, counts->forgotten))
		return counts->forgotten;
	for (; !holds_for_half(counts, too_low + step); step *= 2)
		too_low += step;
	while (step /= 2)
		too_low += holds_for_half(counts, too_low + step) ? 0 : step;
	return too_low + 1;
}

static void raise_forgotten(struct top_counts *counts, uint64_t bound)
{
	size_t count = MARGINS_PER_ITEM * counts->capacity;
	uint8_t rise = min_u64(bound - counts->forgotten, UINT8_MAX), room = UINT8_MAX - rise;
	uint8_t *margins = counts->margins ?: memory_alloc(count, 1);

	for (size_t i = 0; i < count; i += MARGINS_PER_ITEM) {
		for (size_t j = 0; j < MARGINS_PER_ITEM; j++)
			margins[i + j] = rise + (margins[i + j] < room ? margins[i + j] : room);
	}
	counts->margins = margins;
	counts->forgotten = bound;
}

static void forget_rarer_half(struct top_counts *counts)
{
	struct arena old_texts = counts->texts;
	size_t kept = 0;

	raise_forgotten(counts, middle_bound(counts));
	counts->texts = counts->spare_texts;
	memset(counts->slots, 0, counts->slot_count * sizeof(*counts->slots));
	for (size_t i = 0; i < counts->count; i++) {
		uint64_t bound = counts->items[i].ops + counts->items[i].missed;
		uint8_t *margin = top_counts_margin(counts, counts->items[i].hash);

		if (bound <= counts->forgotten) {
			*margin = min_u64(*margin, counts->forgotten - bound);
			continue;
		}
		counts->items[kept] = counts->items[i];
		keep_texts(&counts->texts, &counts->items[kept].key);
		enter(counts, kept++);
	}
	counts->count = kept;
	arena_reset(&old_texts);
	counts->spare_texts = old_texts;
}

struct counted *top_counts_insert(struct top_counts *counts, uint64_t hash,
				  const struct counted_key *key)
{
	struct counted *item;

	if (!counts->items) {
		counts->capacity = counts->capacity ?: DEFAULT_CAPACITY;
		counts->items = memory_alloc(counts->capacity, sizeof(*counts->items));
	}
	if (counts->count == counts->capacity)
		forget_rarer_half(counts);
	if (SLOTS_PER_ITEM * counts->count >= counts->slot_count)
		grow_slots(counts);
	item = &counts->items[counts->count];
	fetch_lines(item, 2 * sizeof(*item), 2);
	item->hash = hash;
	item->missed = counts->forgotten - (counts->margins ? *top_counts_margin(counts, hash) : 0);
	item->ops = item->bytes = item->timed_ops = item->latency_us = 0;
	item->key = *key;
	item->comm = item->host = NULL;
	keep_texts(&counts->texts, &item->key);
	enter(counts, counts->count++);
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
	free(counts->margins);
	arena_release(&counts->texts);
	arena_release(&counts->spare_texts);
}
