#include "tracer/assemble/osd/held_rows.h"

#include <stdlib.h>

#define MAX_HELD_ROWS 4096
#define MAX_EARLY_REPLIES 16384

/* A reply that was encoded before its request was let go. */
struct early_reply {
	struct value result;
	uint64_t time_ns;
};

struct held_row {
	struct account account;
	struct row *row;
	struct hash_key reply_key; /* zero once it is not waited for */
	struct held_row *older, *newer;
};

void held_rows_init(struct held_rows *held, struct open_ops *out, struct peer_tracker *peers,
		    struct arena *space)
{
	*held = (struct held_rows){ .out = out, .peers = peers, .space = space };
	held->early_replies.entry_bytes = sizeof(struct early_reply);
	held->early_replies.max_entries = MAX_EARLY_REPLIES;
}

static void unlist(struct hash_map *map, struct hash_key key, const struct held_row *entry)
{
	if (hash_map_get(map, key) == entry)
		hash_map_remove(map, key);
}

static void forget(struct held_rows *held, struct held_row *entry)
{
	*(entry == held->oldest ? &held->oldest : &entry->older->newer) = entry->newer;
	*(entry->newer ? &entry->newer->older : &held->newest) = entry->older;
	held->count--;
	unlist(&held->by_request, entry->account.request_key, entry);
	unlist(&held->by_reply, entry->reply_key, entry);
	timeline_release(&entry->account.history.timeline);
	free(entry->row);
	free(entry);
}

void held_rows_release(struct held_rows *held)
{
	for (struct held_row *entry = held->oldest, *next; entry; entry = next) {
		next = entry->newer;
		forget(held, entry);
	}
	hash_map_release(&held->by_request);
	hash_map_release(&held->by_reply);
	recent_table_release(&held->early_replies);
}

struct hash_key held_rows_key_of_reply(uint32_t process, const struct osd_fields *fields)
{
	return (struct hash_key){ process | fields->at[F_ATTEMPT].u << 32,
				  fields->at[F_CONNECTION].u, fields->at[F_MESSAGE_TID].u };
}

/* The writes to one object end in order, but the row of an earlier one may still be held. */
static uint64_t reads_wanted_from_ns(const struct held_rows *held, const struct account *account)
{
	uint64_t from_ns = account->dequeued_ns;

	if (!account_may_have_read(account))
		return from_ns;
	for (const struct held_row *entry = held->oldest; entry; entry = entry->newer) {
		const struct account *other = &entry->account;

		if (!memcmp(&other->object_key, &account->object_key, sizeof(other->object_key)))
			from_ns = min_u64(from_ns, other->dequeued_ns);
	}
	return from_ns;
}

static bool write_row(struct held_rows *held, struct account *account, struct row *row,
		      struct error *err)
{
	account_complete(account, held->peers, held->space, row);
	held->out->overflows[OVERFLOW_PEERS] += account->lost_peers;
	account_forget_peers(account, reads_wanted_from_ns(held, account), held->peers);
	timeline_release(&account->history.timeline);
	return open_ops_emit(held->out, row, err);
}

static bool write_held(struct held_rows *held, struct held_row *entry, struct error *err)
{
	bool ok = write_row(held, &entry->account, entry->row, err);

	forget(held, entry);
	return ok;
}

static void apply_reply(struct row *row, struct value result)
{
	row->values[COLUMN_STATE] = value_string(STATE_DONE);
	if (value_present(&result))
		row->values[COLUMN_RESULT] = result;
}

bool held_rows_add(struct held_rows *held, struct account *account, struct row *row,
		   struct hash_key reply_key, struct error *err)
{
	const struct early_reply *early =
		reply_key.b ? recent_table_find(&held->early_replies, reply_key) : NULL;
	bool awaits_peers = account_awaits_peers(account, held->peers, held->space);
	struct held_row *entry;

	/* One that nobody took may be for an earlier client, whose connection had this address. */
	if (early && account->dequeued_ns && early->time_ns >= account->dequeued_ns) {
		apply_reply(row, early->result);
		recent_table_remove(&held->early_replies, reply_key);
		reply_key = (struct hash_key){ 0 };
	}
	if (!reply_key.b && !awaits_peers)
		return write_row(held, account, row, err);
	entry = NEW(struct held_row);
	*entry = (struct held_row){ *account, row_clone(row), reply_key, held->newest, NULL };
	*(entry->older ? &entry->older->newer : &held->oldest) = entry;
	held->newest = entry;
	if (awaits_peers)
		hash_map_put(&held->by_request, account->request_key, entry);
	if (reply_key.b)
		hash_map_put(&held->by_reply, reply_key, entry);
	if (++held->count <= MAX_HELD_ROWS)
		return true;
	held->out->overflows[OVERFLOW_HELD_ROW]++;
	return write_held(held, held->oldest, err);
}

static bool write_if_ready(struct held_rows *held, struct held_row *entry, struct error *err)
{
	return entry->reply_key.b ||
	       account_awaits_peers(&entry->account, held->peers, held->space) ||
	       write_held(held, entry, err);
}

bool held_rows_note_answer(struct held_rows *held, struct hash_key request_key, struct error *err)
{
	struct held_row *entry = hash_map_get(&held->by_request, request_key);

	return !entry || write_if_ready(held, entry, err);
}

bool held_rows_note_reply(struct held_rows *held, struct hash_key reply_key, struct value result,
			  uint64_t time_ns, struct error *err)
{
	struct held_row *entry = hash_map_remove(&held->by_reply, reply_key);

	if (!entry) {
		struct early_reply *early = recent_table_get(&held->early_replies, reply_key);

		*early = (struct early_reply){ result, time_ns };
		return true;
	}
	apply_reply(entry->row, result);
	entry->reply_key = (struct hash_key){ 0 };
	return write_if_ready(held, entry, err);
}

bool held_rows_write_until(struct held_rows *held, uint64_t until_ns, struct error *err)
{
	while (held->oldest && held->oldest->account.history.until_ns <= until_ns) {
		if (!write_held(held, held->oldest, err))
			return false;
	}
	return true;
}
