/*
 * What the kernel's OSD and MDS requests have in common.
 *
 * A request stores its start time, so a single hit gives its time and latency. It stores no pid, so
 * the pid is taken from the thread of the request's first hit. A request can outlive that process,
 * so `process` is 0 in all kernel hits.
 */
#pragma once

#include "schema/base/cursor.h"
#include "schema/hit/kernel_hit.h"
#include "tracer/assemble/lru_table.h"
#include "tracer/assemble/source.h"

struct kernel_state {
	struct assembly *assembly;
	uint64_t missed_until_ns[TABLE_COUNT]; /* the end of the last loss or gap */
	/* The last safe reply of an MDS, by thread. */
	struct lru_table safe_replies;
	/* Walks look for the requests that began by then. */
	uint64_t walk_ns[TABLE_COUNT];
	/* Those of them that have ended. A request stays in its tree for a moment after its end. */
	struct lru_table ended;
};

/* Initializes ROW with the request's id and cluster. */
void kernel_row_begin(struct kernel_state *state, enum table_id table,
		      const struct kernel_request *request, struct row *row);

/* Whether no hit was lost, and no op evicted, since the request began. */
bool kernel_request_is_recent(const struct kernel_state *state, enum table_id table,
			      const struct kernel_request *request);

/*
 * Finds the request's open op, or opens it with ROW, and sets ROW's pid and comm. *OP is NULL if
 * the request's process is not selected. CAN_BE_FIRST is false if the hit shows that the request
 * had earlier hits.
 */
bool kernel_request_open_op(struct kernel_state *state, const struct hit *hit, struct hash_key key,
			    const struct kernel_request *request, bool can_be_first,
			    struct row *row, struct open_op **op, struct error *err);

/*
 * Opens the op of a request that a walk has found, unless it is known already or has ended. Then
 * *OP is NULL.
 */
bool kernel_request_open_found(struct kernel_state *state, const struct hit *hit,
			       struct hash_key key, const struct kernel_request *request,
			       struct row *row, struct open_op **op, struct error *err);
/* Keeps a walk from opening the request again. */
void kernel_request_note_end(struct kernel_state *state, enum table_id table, struct hash_key key,
			     const struct kernel_request *request);

/* Counts an OSD request's end for the self-check. Its start is stored in it, so needs no check. */
void kernel_count_end(struct kernel_state *state, const struct hit *hit, bool was_missed);

/* The handlers. Each decodes a hit's `record`, and ignores one that is too short. */
typedef bool kernel_handler(struct kernel_state *state, const struct hit *hit, struct error *err);
kernel_handler kernel_osd_feed_link, kernel_osd_feed_finish, kernel_osd_feed_found;
kernel_handler kernel_mds_feed_try, kernel_mds_feed_end, kernel_mds_feed_send,
	kernel_mds_feed_reply, kernel_mds_feed_found;

/* Copies the next BYTES of a record, which may be unaligned. */
static inline bool record_take(struct cursor *record, void *to, size_t bytes)
{
	const void *from = cursor_bytes(record, bytes);

	if (from)
		memcpy(to, from, bytes);
	return from;
}
