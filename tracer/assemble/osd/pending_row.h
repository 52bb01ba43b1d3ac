/* A row that lacks only its peers and its stages, and what those are worked out from. */
#pragma once

#include "tracer/assemble/osd/peers.h"
#include "tracer/assemble/osd/stages.h"

struct account {
	struct history history;
	struct hash_key request_key, object_key; /* of its lists in the peer tracker */
	uint64_t dequeued_ns;			 /* for the last time, or 0 */
	bool has_shards;			 /* it is a client's op, in an erasure-coded pool */
	bool has_started;			 /* without which any exchange is another's */
	bool has_every_hit;			 /* none was lost since it was dequeued */
	bool is_implausible;			 /* its stamps or events were misread or missed */
	bool has_sent;				 /* it is known to have had peers */
	/* See account_unclaimed_read_ns. UINT64_MAX if there is none, and 0 if it is not known. */
	uint64_t next_write_ns;
	bool lost_peers; /* to a limit; set by account_complete */
};

/* Whether answers that the request has had are still to be seen. */
bool account_awaits_peers(const struct account *account, const struct peer_tracker *peers,
			  struct arena *space);
/*
 * For an open write that has not gone out: when a read was sent that may be its own; or else 0. The
 * caller then sets `next_write_ns` to when the next write of the object left the queue.
 */
uint64_t account_unclaimed_read_ns(const struct account *account, const struct peer_tracker *peers);
/* Completes ROW. It may add to the account's timeline, so it is done once. */
void account_complete(struct account *account, const struct peer_tracker *peers,
		      struct arena *space, struct row *row);
/* Whether it is a write that looks for its reads under `object_key`. */
bool account_may_have_read(const struct account *account);
/* For a request that has ended. Its object's reads from WANTED_FROM_NS on are kept. */
void account_forget_peers(const struct account *account, uint64_t wanted_from_ns,
			  struct peer_tracker *peers);
