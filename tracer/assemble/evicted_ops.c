/* A chained hash table: its small entries fit into the heap memory that eviction frees. */
#include "tracer/assemble/evicted_ops.h"

#include <stdlib.h>

#include "schema/base/memory.h"

#define BUCKET_COUNT 65536

static void remove_at(struct evicted_ops *ops, struct evicted_op **link)
{
	struct evicted_op *op = *link;

	*link = op->next;
	ops->count--;
	free(op);
}

void evicted_ops_release(struct evicted_ops *ops)
{
	for (size_t i = 0; ops->count && i < BUCKET_COUNT; i++) {
		while (ops->buckets[i])
			remove_at(ops, &ops->buckets[i]);
	}
	free((void *)ops->buckets);
	ops->buckets = NULL;
}

/* Returns the link to KEY's entry, or else the NULL link at the end of its chain. */
static struct evicted_op **find_link(const struct evicted_ops *ops, struct hash_key key)
{
	uint64_t hash = hash_key_mix(key);
	struct evicted_op **link = &ops->buckets[hash % BUCKET_COUNT];

	while (*link && (*link)->key_hash != hash)
		link = &(*link)->next;
	return link;
}

struct evicted_op *evicted_ops_find(const struct evicted_ops *ops, struct hash_key key)
{
	return ops->count ? *find_link(ops, key) : NULL;
}

struct evicted_op *evicted_ops_add(struct evicted_ops *ops, struct hash_key key)
{
	struct evicted_op *op = NEW(struct evicted_op);

	if (!ops->buckets)
		ops->buckets = memory_alloc(BUCKET_COUNT, sizeof(*ops->buckets));
	op->key_hash = hash_key_mix(key);
	*find_link(ops, key) = op;
	ops->count++;
	return op;
}

bool evicted_ops_take(struct evicted_ops *ops, struct hash_key key, struct evicted_op *taken)
{
	struct evicted_op **link = ops->count ? find_link(ops, key) : NULL;

	if (!link || !*link)
		return false;
	*taken = **link;
	remove_at(ops, link);
	return true;
}

size_t evicted_ops_remove_process(struct evicted_ops *ops, uint32_t process)
{
	size_t before = ops->count;

	for (size_t i = 0; ops->count && i < BUCKET_COUNT; i++) {
		for (struct evicted_op **link = &ops->buckets[i]; *link;) {
			if ((*link)->process == process)
				remove_at(ops, link);
			else
				link = &(*link)->next;
		}
	}
	return before - ops->count;
}
