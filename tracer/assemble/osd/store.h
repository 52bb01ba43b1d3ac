/*
 * Follows transactions through BlueStore.
 *
 * A TransContext does not point to its request. But the thread that submits a request's transaction
 * goes straight on to the TransContext's first step, so the thread links the two.
 */
#pragma once

#include "tracer/assemble/lru_table.h"
#include "tracer/assemble/open_ops.h"

/* Each is monotonic, or 0 if it was not seen. */
struct store_times {
	uint64_t submitted_ns;
	uint64_t prepared_ns;
	uint64_t io_done_ns;
	uint64_t in_order_ns; /* when its sequencer's earlier transactions finished I/O too */
	uint64_t committed_ns;
};

struct store_transaction {
	struct op_identity request; /* zero for the OSD's internal transactions */
	struct store_times times;
};

struct store_tracker {
	struct lru_table threads, contexts, sequencers;
};

/* *EVICTIONS counts the transactions that are evicted. */
void store_tracker_init(struct store_tracker *tracker, uint64_t *evictions);
/* Leaves the tracker empty and usable. Also call it after a loss, which makes entries stale. */
void store_tracker_release(struct store_tracker *tracker);
void store_tracker_forget_process(struct store_tracker *tracker, uint32_t process);

void store_note_submit(struct store_tracker *tracker, const struct hit *hit,
		       struct op_identity request);
void store_note_io_submitted(struct store_tracker *tracker, const struct hit *hit,
			     uint64_t context);
void store_note_io_done(struct store_tracker *tracker, const struct hit *hit, uint64_t context);
/* Forgets the transaction, and returns what was seen of it. */
struct store_transaction store_note_commit(struct store_tracker *tracker, const struct hit *hit,
					   uint64_t context, uint64_t sequencer);
