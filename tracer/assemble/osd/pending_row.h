/* The inputs from which an osd_op row's peers and stages are computed when it is written. */
#pragma once

#include "tracer/assemble/osd/peers.h"
#include "tracer/assemble/osd/stages.h"

struct pending_row {
	struct request_history history;
	struct hash_key request_key, object_key; /* the keys of its lists in the peer tracker */
	uint64_t dequeued_ns;			 /* when it last left the queue, or 0 */
	bool has_shards;			 /* a client's op in an erasure-coded pool */
	bool has_started;			 /* if not, no round trip can belong to it */
	bool has_every_hit;			 /* no hit was lost since it was dequeued */
	bool is_implausible;			 /* its stamps or events were misread or missed */
	bool has_sent;				 /* it is known to have sent subops */
	/* When the object's next write left the queue: UINT64_MAX if none has, 0 if not known. */
	uint64_t next_write_ns;
	bool lost_peers; /* some of its round trips were evicted; set by pending_row_complete */
};

/* Whether the request received answers whose hits have not yet come. */
bool pending_row_awaits_peers(const struct pending_row *pending, const struct peer_tracker *peers,
			      struct arena *arena);
/*
 * For an open write that has sent no subops: the time of a shard read that may belong to it, or 0.
 * If there is one, the caller must set `next_write_ns`.
 */
uint64_t pending_row_unclaimed_read_ns(const struct pending_row *pending,
				       const struct peer_tracker *peers);
/* Sets ROW's peers and stages. Call it only once, as it may add marks to the timeline. */
void pending_row_complete(struct pending_row *pending, const struct peer_tracker *peers,
			  struct arena *arena, struct row *row);
/* Whether it is an erasure-coded write, whose shard reads are listed under `object_key`. */
bool pending_row_may_have_read(const struct pending_row *pending);
/* Removes an ended request's round trips. Keeps its object's reads after WANTED_FROM_NS. */
void pending_row_forget_peers(const struct pending_row *pending, uint64_t wanted_from_ns,
			      struct peer_tracker *peers);
