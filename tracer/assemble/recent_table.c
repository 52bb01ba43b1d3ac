#include "tracer/assemble/recent_table.h"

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

void *recent_table_get(struct recent_table *table, struct hash_key key)
{
	struct recent_node *node = hash_map_get(&table->by_key, key);

	if (node)
		return node->entry;
	if (table->by_key.count >= table->most_entries)
		recent_table_remove(table, table->oldest->key);
	node = memory_alloc(1, sizeof(*node) + table->entry_bytes);
	node->key = key;
	node->older = table->newest;
	*(node->older ? &node->older->newer : &table->oldest) = node;
	table->newest = node;
	hash_map_put(&table->by_key, key, node);
	return node->entry;
}

void recent_table_weigh(struct recent_table *table, struct hash_key key, size_t weight)
{
	struct recent_node *node = hash_map_get(&table->by_key, key);

	table->weight += weight - node->weight;
	node->weight = weight;
	while (table->weight > table->most_weight && table->oldest != table->newest)
		recent_table_remove(table,
				    (table->oldest == node ? node->newer : table->oldest)->key);
}

void recent_table_remove(struct recent_table *table, struct hash_key key)
{
	struct recent_node *node = hash_map_remove(&table->by_key, key);

	if (!node)
		return;
	*(node->older ? &node->older->newer : &table->oldest) = node->newer;
	*(node->newer ? &node->newer->older : &table->newest) = node->older;
	table->weight -= node->weight;
	if (table->release)
		table->release(node->entry);
	free(node);
}
