#include "tracer/assemble/lru_table.h"

#include <stdlib.h>

#include "schema/base/memory.h"

struct recent_node {
	struct hash_key key;
	struct recent_node *older, *newer;
	size_t weight;
	uint64_t entry[];
};

void recent_table_release(struct recent_table *table)
{
	while (table->oldest)
		recent_table_remove(table, table->oldest->key);
	hash_map_release(&table->by_key);
}

void *recent_table_find(const struct recent_table *table, struct hash_key key)
{
	struct recent_node *node = hash_map_get(&table->by_key, key);

	return node ? node->entry : NULL;
}

static void unlink_node(struct recent_table *table, const struct recent_node *node)
{
	*(node->older ? &node->older->newer : &table->oldest) = node->newer;
	*(node->newer ? &node->newer->older : &table->newest) = node->older;
}

static void evict(struct recent_table *table, const struct recent_node *node)
{
	if (table->note_evicted)
		table->note_evicted(table->context, node->entry);
	recent_table_remove(table, node->key);
}

void *recent_table_get(struct recent_table *table, struct hash_key key)
{
	struct recent_node *node = hash_map_get(&table->by_key, key);

	if (node) {
		unlink_node(table, node);
	} else {
		if (table->by_key.count >= table->max_entries)
			evict(table, table->oldest);
		node = memory_alloc(1, sizeof(*node) + table->entry_bytes);
		node->key = key;
		hash_map_put(&table->by_key, key, node);
	}
	node->older = table->newest;
	node->newer = NULL;
	*(node->older ? &node->older->newer : &table->oldest) = node;
	table->newest = node;
	return node->entry;
}

void recent_table_weigh(struct recent_table *table, struct hash_key key, size_t weight)
{
	struct recent_node *node = hash_map_get(&table->by_key, key);

	table->weight += weight - node->weight;
	node->weight = weight;
	while (table->weight > table->max_weight && table->oldest != table->newest)
		evict(table, table->oldest == node ? node->newer : table->oldest);
}

void recent_table_remove(struct recent_table *table, struct hash_key key)
{
	struct recent_node *node = hash_map_remove(&table->by_key, key);

	if (!node)
		return;
	unlink_node(table, node);
	table->weight -= node->weight;
	if (table->release)
		table->release(node->entry);
	free(node);
}

void recent_table_remove_all(struct recent_table *table, uint64_t first_word)
{
	for (struct recent_node *node = table->oldest, *next; node; node = next) {
		next = node->newer;
		if (node->key.a == first_word)
			recent_table_remove(table, node->key);
	}
}
