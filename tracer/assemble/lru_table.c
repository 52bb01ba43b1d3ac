#include "tracer/assemble/lru_table.h"

#include <stdlib.h>

#include "schema/base/memory.h"

struct lru_node {
	struct hash_key key;
	struct lru_node *older, *newer;
	size_t weight;
	uint64_t entry[];
};

void lru_table_release(struct lru_table *table)
{
	while (table->oldest)
		lru_table_remove(table, table->oldest->key);
	hash_map_release(&table->by_key);
}

void *lru_table_find(const struct lru_table *table, struct hash_key key)
{
	struct lru_node *node = hash_map_get(&table->by_key, key);

	return node ? node->entry : NULL;
}

static void unlink_node(struct lru_table *table, const struct lru_node *node)
{
	*(node->older ? &node->older->newer : &table->oldest) = node->newer;
	*(node->newer ? &node->newer->older : &table->newest) = node->older;
}

static void evict(struct lru_table *table, const struct lru_node *node)
{
	if (table->note_evicted)
		table->note_evicted(table->context, node->entry);
	lru_table_remove(table, node->key);
}

void *lru_table_get(struct lru_table *table, struct hash_key key)
{
	struct lru_node *node = hash_map_get(&table->by_key, key);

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

void lru_table_set_weight(struct lru_table *table, struct hash_key key, size_t weight)
{
	struct lru_node *node = hash_map_get(&table->by_key, key);

	table->weight += weight - node->weight;
	node->weight = weight;
	while (table->weight > table->max_weight && table->oldest != table->newest)
		evict(table, table->oldest == node ? node->newer : table->oldest);
}

void lru_table_remove(struct lru_table *table, struct hash_key key)
{
	struct lru_node *node = hash_map_remove(&table->by_key, key);

	if (!node)
		return;
	unlink_node(table, node);
	table->weight -= node->weight;
	if (table->release)
		table->release(node->entry);
	free(node);
}

void lru_table_remove_all(struct lru_table *table, uint64_t first_word)
{
	for (struct lru_node *node = table->oldest, *next; node; node = next) {
		next = node->newer;
		if (node->key.a == first_word)
			lru_table_remove(table, node->key);
	}
}
