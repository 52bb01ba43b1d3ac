#include "tracer/assemble/live_ops.h"

#include <stdlib.h>

#include "schema/base/memory.h"

static struct hash_key key_of(uint32_t process, enum table_id table)
{
	return (struct hash_key){ process, table, 0 };
}

void live_ops_release(struct live_ops *ops)
{
	hash_map_release_with_values(&ops->groups);
}

struct live_group *live_ops_find(const struct live_ops *ops, uint32_t process, enum table_id table)
{
	return hash_map_get(&ops->groups, key_of(process, table));
}

void live_ops_add(struct live_ops *ops, struct live_link *link, uint32_t process,
		  enum table_id table)
{
	struct live_group *group = live_ops_find(ops, process, table);

	if (!group) {
		group = NEW(struct live_group);
		hash_map_put(&ops->groups, key_of(process, table), group);
	}
	if (!group->is_used) {
		group->is_used = true;
		group->next_used = ops->used;
		ops->used = group;
	}
	*link = (struct live_link){ group->first, &group->first };
	if (link->next)
		link->next->previous = &link->next;
	group->first = link;
}

void live_ops_remove(struct live_link *link)
{
	if (!link->previous)
		return;
	*link->previous = link->next;
	if (link->next)
		link->next->previous = link->previous;
	*link = (struct live_link){ 0 };
}

void live_ops_prune(struct live_ops *ops)
{
	for (struct live_group **link = &ops->used; *link;) {
		struct live_group *group = *link;

		group->is_used = group->first;
		if (group->is_used)
			link = &group->next_used;
		else
			*link = group->next_used;
	}
}

void live_ops_forget_process(struct live_ops *ops, uint32_t process)
{
	live_ops_prune(ops);
	for (enum table_id table = 0; table < TABLE_COUNT; table++)
		free(hash_map_remove(&ops->groups, key_of(process, table)));
}
