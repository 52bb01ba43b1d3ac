/*
 * The rows of requests that have ended, while they wait for hits that come just after the end: the
 * last peer's answer is let go after the request that it completes, and a reply is encoded later
 * still, on another thread.
 */
#pragma once

#include "tracer/assemble/osd/pending_row.h"

struct held_rows {
	struct open_ops *out;
	struct peer_tracker *peers;
	struct arena *space;

	struct recent_table early_replies;
	struct hash_map by_request, by_reply;
	struct held_row *oldest, *newest;
	size_t count;
};

void held_rows_init(struct held_rows *held, struct open_ops *out, struct peer_tracker *peers,
		    struct arena *space);
void held_rows_release(struct held_rows *held);

struct hash_key held_rows_key_of_reply(uint32_t process, const struct osd_fields *fields);

/* Writes ROW now or later, and takes over ACCOUNT. REPLY_KEY is zero if no reply will be seen. */
bool held_rows_add(struct held_rows *held, struct account *account, struct row *row,
		   struct hash_key reply_key, struct error *err);

bool held_rows_note_answer(struct held_rows *held, struct hash_key request_key, struct error *err);
bool held_rows_note_reply(struct held_rows *held, struct hash_key reply_key, struct value result,
			  uint64_t time_ns, struct error *err);
/* Stops waiting for the rows that ended up to then. */
bool held_rows_write_until(struct held_rows *held, uint64_t until_ns, struct error *err);
