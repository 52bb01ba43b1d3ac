/*
 * A map of bounded size, for state that one hit leaves for a later hit that may never come. When it
 * is full it evicts the least recently used entry. Only lru_table_get counts as a use.
 */
#pragma once

#include "schema/base/hash_map.h"

/* The caller sets the members up to `context`, and zeroes the rest. */
struct lru_table {
	size_t entry_bytes;
	size_t max_entries;
	void (*release)(void *entry); /* for what an entry points to; may be NULL */
	size_t max_weight;	      /* limits the sum of lru_table_set_weight */
	/* Called for each entry that is evicted; may be NULL. */
	void (*note_evicted)(void *context, const void *entry);
	void *context;

	struct hash_map by_key;
	struct lru_node *oldest, *newest;
	size_t weight;
};

void lru_table_release(struct lru_table *table);

void *lru_table_find(const struct lru_table *table, struct hash_key key);
/* Adds a zeroed entry if there is none, which may evict another. */
void *lru_table_get(struct lru_table *table, struct hash_key key);
/* Sets the weight of an existing entry, which may evict others. */
void lru_table_set_weight(struct lru_table *table, struct hash_key key, size_t weight);
void lru_table_remove(struct lru_table *table, struct hash_key key);
/* Removes the entries whose keys begin with FIRST_WORD. */
void lru_table_remove_all(struct lru_table *table, uint64_t first_word);
