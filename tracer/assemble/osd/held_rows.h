/*
 * Holds the row of an ended request until two late hits have come. The OSD frees the last peer's
 * answer after the request that the answer completes, and encodes the client's reply later still,
 * on another thread.
 */
#pragma once

#include "tracer/assemble/osd/pending_row.h"

struct held_rows {
	struct open_ops *out;
	struct peer_tracker *peers;
	struct arena *arena;

	struct lru_table early_replies;
	struct hash_map by_request, by_reply;
	struct held_osd_row *oldest, *newest;
	size_t count;
};

void held_rows_init(struct held_rows *held, struct open_ops *out, struct peer_tracker *peers,
		    struct arena *arena);
void held_rows_release(struct held_rows *held);

struct hash_key held_rows_key_of_reply(uint32_t process, const struct osd_fields *fields);

/* Writes ROW now or later, and takes PENDING's timeline. REPLY_KEY is zero if none is awaited. */
bool held_rows_add(struct held_rows *held, struct pending_row *pending, struct row *row,
		   struct hash_key reply_key, struct error *err);

bool held_rows_note_answer(struct held_rows *held, struct hash_key request_key, struct error *err);
bool held_rows_note_reply(struct held_rows *held, struct hash_key reply_key, struct value result,
			  uint64_t time_ns, struct error *err);
/* Writes the rows of the requests that ended by UNTIL_NS, without waiting any longer. */
bool held_rows_write_until(struct held_rows *held, uint64_t until_ns, struct error *err);
