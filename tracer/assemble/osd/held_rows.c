#include "tracer/assemble/osd/held_rows.h"

#include <stdlib.h>

#define MAX_HELD_ROWS 4096
#define MAX_EARLY_REPLIES 16384

/* A reply that was encoded before its request ended. */
struct early_reply {
	struct value result;
	uint64_t time_ns;
};

struct held_osd_row {
	struct pending_row pending;
	struct row *row;
	struct hash_key reply_key; /* zero if no reply is awaited */
	struct held_osd_row *older, *newer;
};

void held_rows_init(struct held_rows *held, struct open_ops *out, struct peer_tracker *peers,
		    struct arena *arena)
{
	*held = (struct held_rows){ .out = out, .peers = peers, .arena = arena };
	held->early_replies.entry_bytes = sizeof(struct early_reply);
	held->early_replies.max_entries = MAX_EARLY_REPLIES;
}

static void unlist(struct hash_map *map, struct hash_key key, const struct held_osd_row *entry)
{
	if (hash_map_get(map, key) == entry)
		hash_map_remove(map, key);
}

static void forget(struct held_rows *held, struct held_osd_row *entry)
{
	*(entry == held->oldest ? &held->oldest : &entry->older->newer) = entry->newer;
	*(entry->newer ? &entry->newer->older : &held->newest) = entry->older;
	held->count--;
	unlist(&held->by_request, entry->pending.request_key, entry);
	unlist(&held->by_reply, entry->reply_key, entry);
	timeline_release(&entry->pending.history.timeline);
	free(entry->row);
	free(entry);
}

void held_rows_release(struct held_rows *held)
{
	for (struct held_osd_row *entry = held->oldest, *next; entry; entry = next) {
		next = entry->newer;
		forget(held, entry);
	}
	hash_map_release(&held->by_request);
	hash_map_release(&held->by_reply);
	lru_table_release(&held->early_replies);
}

struct hash_key held_rows_key_of_reply(uint32_t process, const struct osd_fields *fields)
{
	return (struct hash_key){ process | fields->at[F_ATTEMPT].u << 32,
				  fields->at[F_CONNECTION].u, fields->at[F_MESSAGE_TID].u };
}

/*
 * Returns the time from which the object's shard reads must be kept. Writes to one object end in
 * order, but an earlier write's row may still be held, and need its shard reads.
 */
static uint64_t reads_wanted_from_ns(const struct held_rows *held,
				     const struct pending_row *pending)
{
	uint64_t from_ns = pending->dequeued_ns;

	if (!pending_row_may_have_read(pending))
		return from_ns;
	for (const struct held_osd_row *entry = held->oldest; entry; entry = entry->newer) {
		const struct pending_row *other = &entry->pending;

		if (!memcmp(&other->object_key, &pending->object_key, sizeof(other->object_key)))
			from_ns = min_u64(from_ns, other->dequeued_ns);
	}
	return from_ns;
}

static bool write_row(struct held_rows *held, struct pending_row *pending, struct row *row,
		      struct error *err)
{
	pending_row_complete(pending, held->peers, held->arena, row);
	held->out->overflows[OVERFLOW_PEERS] += pending->lost_peers;
	pending_row_forget_peers(pending, reads_wanted_from_ns(held, pending), held->peers);
	timeline_release(&pending->history.timeline);
	return open_ops_emit(held->out, row, err);
}

static bool write_held(struct held_rows *held, struct held_osd_row *entry, struct error *err)
{
	bool ok = write_row(held, &entry->pending, entry->row, err);

	forget(held, entry);
	return ok;
}

static void apply_reply(struct row *row, struct value result)
{
	row->values[COLUMN_STATE] = value_string(STATE_DONE);
	if (value_present(&result))
		row->values[COLUMN_RESULT] = result;
}

bool held_rows_add(struct held_rows *held, struct pending_row *pending, struct row *row,
		   struct hash_key reply_key, struct error *err)
{
	const struct early_reply *early =
		reply_key.b ? lru_table_find(&held->early_replies, reply_key) : NULL;
	bool awaits_peers = pending_row_awaits_peers(pending, held->peers, held->arena);
	struct held_osd_row *entry;

	/* An older reply may be for an earlier client, whose connection had the same address. */
	if (early && pending->dequeued_ns && early->time_ns >= pending->dequeued_ns) {
		apply_reply(row, early->result);
		lru_table_remove(&held->early_replies, reply_key);
		reply_key = (struct hash_key){ 0 };
	}
	if (!reply_key.b && !awaits_peers)
		return write_row(held, pending, row, err);
	entry = NEW(struct held_osd_row);
	*entry = (struct held_osd_row){ *pending, row_clone(row), reply_key, held->newest, NULL };
	*(entry->older ? &entry->older->newer : &held->oldest) = entry;
	held->newest = entry;
	if (awaits_peers)
		hash_map_put(&held->by_request, pending->request_key, entry);
	if (reply_key.b)
		hash_map_put(&held->by_reply, reply_key, entry);
	if (++held->count <= MAX_HELD_ROWS)
		return true;
	held->out->overflows[OVERFLOW_HELD_ROW]++;
	return write_held(held, held->oldest, err);
}

static bool write_if_ready(struct held_rows *held, struct held_osd_row *entry, struct error *err)
{
	return entry->reply_key.b ||
	       pending_row_awaits_peers(&entry->pending, held->peers, held->arena) ||
	       write_held(held, entry, err);
}

bool held_rows_note_answer(struct held_rows *held, struct hash_key request_key, struct error *err)
{
	struct held_osd_row *entry = hash_map_get(&held->by_request, request_key);

	return !entry || write_if_ready(held, entry, err);
}

bool held_rows_note_reply(struct held_rows *held, struct hash_key reply_key, struct value result,
			  uint64_t time_ns, struct error *err)
{
	struct held_osd_row *entry = hash_map_remove(&held->by_reply, reply_key);

	if (!entry) {
		struct early_reply *early = lru_table_get(&held->early_replies, reply_key);

		*early = (struct early_reply){ result, time_ns };
		return true;
	}
	apply_reply(entry->row, result);
	entry->reply_key = (struct hash_key){ 0 };
	return write_if_ready(held, entry, err);
}

bool held_rows_write_until(struct held_rows *held, uint64_t until_ns, struct error *err)
{
	while (held->oldest && held->oldest->pending.history.until_ns <= until_ns) {
		if (!write_held(held, held->oldest, err))
			return false;
	}
	return true;
}
