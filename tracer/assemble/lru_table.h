/*
 * A map of bounded size, for what one hit leaves for a later one that may never come. When it is
 * full, the entry that has gone longest without a recent_table_get makes room.
 */
#pragma once

#include "schema/base/hash_map.h"

/* Set the members before the gap, and zero the rest. */
struct recent_table {
	size_t entry_bytes;
	size_t max_entries;
	void (*release)(void *entry); /* for what an entry points to; may be NULL */
	size_t max_weight;	      /* of all entries, if they are given any */
	/* Told of each entry that has to make room; may be NULL. */
	void (*note_evicted)(void *context, const void *entry);
	void *context;

	struct hash_map by_key;
	struct recent_node *oldest, *newest;
	size_t weight;
};

void recent_table_release(struct recent_table *table);

void *recent_table_find(const struct recent_table *table, struct hash_key key);
/* Adds a zeroed entry if there is none, which may remove another. */
void *recent_table_get(struct recent_table *table, struct hash_key key);
/* Sets the weight of an entry that exists, which may remove others. */
void recent_table_weigh(struct recent_table *table, struct hash_key key, size_t weight);
void recent_table_remove(struct recent_table *table, struct hash_key key);
/* Removes the entries whose keys have FIRST_WORD. */
void recent_table_remove_all(struct recent_table *table, uint64_t first_word);
