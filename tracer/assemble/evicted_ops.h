/*
 * What is kept of an evicted op: enough to compute its latency when it ends. An entry is about a
 * seventeenth of the size of a client's open op.
 */
#pragma once

#include "schema/base/hash_map.h"

#define EVICTED_OP_BYTES 64 /* with the allocator's header */

struct evicted_op {
	struct evicted_op *next;
	uint64_t key_hash;
	/* Copied from the open op. `start_ns` is 0 if the start is not known. */
	uint64_t number, serial, start_ns, answered_ns;
	uint32_t process;
	uint32_t pid; /* of its row, or 0 */
};

/* A zeroed struct is empty. */
struct evicted_ops {
	struct evicted_op **buckets;
	size_t count;
};

void evicted_ops_release(struct evicted_ops *ops);

struct evicted_op *evicted_ops_find(const struct evicted_ops *ops, struct hash_key key);
/* Adds a zeroed entry for KEY, which must not have one. */
struct evicted_op *evicted_ops_add(struct evicted_ops *ops, struct hash_key key);
/* Moves the entry of KEY to *TAKEN, if there is one. */
bool evicted_ops_take(struct evicted_ops *ops, struct hash_key key, struct evicted_op *taken);
/* Returns how many entries PROCESS had. */
size_t evicted_ops_remove_process(struct evicted_ops *ops, uint32_t process);
