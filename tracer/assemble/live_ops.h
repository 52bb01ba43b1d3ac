/*
 * The live ops, by process and table. An open op is live if its end cannot have been missed.
 *
 * A loss of hits removes ops from here, and only a later sign of life puts one back. So a loss
 * visits only the ops that it changes, however many ops are open.
 */
#pragma once

#include "schema/base/hash_map.h"
#include "schema/row/row.h"

/* Embedded in an open op. A zeroed link is in no group. */
struct live_link {
	struct live_link *next, **previous;
};

struct live_group {
	struct live_link *first;
	struct live_group *next_used;
	bool is_used; /* it is linked into `used`; true of every non-empty group */
};

/* A zeroed struct is empty. */
struct live_ops {
	struct hash_map groups;
	struct live_group *used;
};

void live_ops_release(struct live_ops *ops);

void live_ops_add(struct live_ops *ops, struct live_link *link, uint32_t process,
		  enum table_id table);
/* Does nothing if LINK is in no group. */
void live_ops_remove(struct live_link *link);
/* NULL if there is none. */
struct live_group *live_ops_find(const struct live_ops *ops, uint32_t process, enum table_id table);
/* Takes the empty groups out of `used`. */
void live_ops_prune(struct live_ops *ops);
/* The groups of PROCESS must be empty. */
void live_ops_forget_process(struct live_ops *ops, uint32_t process);
