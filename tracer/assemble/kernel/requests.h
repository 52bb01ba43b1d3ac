/*
 * What the kernel's OSD and MDS requests have in common.
 *
 * A request knows when it started, so each has its time and latency however little of it was seen.
 * It does not know its process: that is the one on whose thread its very first hit comes. It can
 * outlive that process, so its hits belong to none.
 */
#pragma once

#include "schema/base/cursor.h"
#include "schema/hit/kernel_hit.h"
#include "tracer/assemble/lru_table.h"
#include "tracer/assemble/source.h"

struct kernel_state {
	struct assembly *assembly;
	uint64_t missed_until_ns[TABLE_COUNT]; /* every hit since then has been fed */
	/* The last safe reply of an MDS, by thread. */
	struct recent_table safe_replies;
};

/* Starts ROW afresh, with the request's id and cluster. */
void kernel_row_begin(struct kernel_state *state, enum table_id table,
		      const struct kernel_request *request, struct row *row);

/* Whether no hit was lost, and no op evicted, since the request began. */
bool kernel_request_is_recent(const struct kernel_state *state, enum table_id table,
			      const struct kernel_request *request);

/*
 * Leaves in *OP the open op of a request, which is opened with ROW if need be, and gives ROW its
 * process. *OP is NULL if the request is not of a selected process. CAN_BE_FIRST says that nothing
 * in the hit speaks against its being the request's first.
 */
bool kernel_request_see(struct kernel_state *state, const struct hit *hit, struct hash_key key,
			const struct kernel_request *request, bool can_be_first, struct row *row,
			struct open_op **op, struct error *err);

/* Counts the end of a request to an OSD for the self-check. Its start is in the request. */
void kernel_count_end(struct kernel_state *state, const struct hit *hit, bool was_missed);

/* The handlers. Each takes a hit's `record`, and passes over one that is too short. */
bool kernel_osd_feed_link(void *state, const void *layout, const struct hit *hit,
			  struct error *err);
bool kernel_osd_feed_finish(void *state, const void *layout, const struct hit *hit,
			    struct error *err);
bool kernel_mds_feed_try(void *state, const void *layout, const struct hit *hit, struct error *err);
bool kernel_mds_feed_end(void *state, const void *layout, const struct hit *hit, struct error *err);
bool kernel_mds_feed_send(void *state, const void *layout, const struct hit *hit,
			  struct error *err);
bool kernel_mds_feed_reply(void *state, const void *layout, const struct hit *hit,
			   struct error *err);

/* Copies the next BYTES of a record, which has no alignment that can be relied on. */
static inline bool record_take(struct cursor *record, void *to, size_t bytes)
{
	const void *from = cursor_bytes(record, bytes);

	if (from)
		memcpy(to, from, bytes);
	return from;
}
