/* A request: the parts that share a request id, from any hosts, and how they relate. */
#pragma once

#include "schema/base/buffer.h"
#include "schema/base/scoped.h"
#include "tracer/request/op_record.h"

struct request {
	struct op_record *parts; /* at least one, in the order that they were read */
	struct spares *spares;	 /* that it goes back to */
	/* The join's own */
	struct request *next_in_queue, *next_in_bucket;
	struct request **link; /* that points to it in its bucket, or NULL */
	uint64_t hash, until_us;
	uint32_t bytes, part_count;
};

#define FOR_EACH_PART(each, request) \
	for (const struct op_record *(each) = (request)->parts; (each); (each) = (each)->next)

void request_destroy(struct request *request);
DEFINE_SCOPED(request, request_destroy)

/* The outermost part: the client's, or else the longest of a primary, or else of a replica. */
const struct op_record *request_head(const struct request *request);
/* The part of the OSD that CLIENT's last attempt went to, or NULL. */
const struct op_record *request_served_by(const struct request *request,
					  const struct op_record *client);
/* Sets `own` of every peer, once the request has all its parts. */
void request_match_peers(struct request *request);

/*
 * Remainders: the time on the network, or unread in a socket. Only durations go into them, so the
 * hosts' clocks need not agree. A read ends at its OSD after the reply has left, so its remainder
 * can be negative. Each returns false if there is none to tell.
 */

/* Between the attempts of a resent op lies a wait for a new map, which is no time in transit. */
static inline bool client_remainder(const struct op_record *client, const struct op_record *primary,
				    int64_t *remainder_us)
{
	if (!primary || !client->is_measured || !primary->is_measured || client->attempts > 1)
		return false;
	*remainder_us = (int64_t)client->latency_us - (int64_t)primary->latency_us;
	return true;
}

static inline bool peer_remainder(const struct op_record_peer *peer, const struct op_record *own,
				  int64_t *remainder_us)
{
	if (!own || !own->is_measured || !duration_known(peer->latency_us))
		return false;
	*remainder_us = (int64_t)peer->latency_us - (int64_t)duration_or_zero(peer->queue_us) -
			(int64_t)own->latency_us;
	return true;
}

static inline uint64_t not_below_zero(int64_t remainder_us)
{
	return remainder_us < 0 ? 0 : (uint64_t)remainder_us;
}

/* Until the peer's answer reached PRIMARY. For one that is still awaited, the wait so far. */
static inline uint64_t peer_round_trip_us(const struct op_record *primary,
					  const struct op_record_peer *peer)
{
	if (duration_known(peer->latency_us))
		return peer->latency_us -
		       min_u64(peer->latency_us, duration_or_zero(peer->queue_us));
	if (op_record_is_open(primary) && primary->stages && primary->stuck_in &&
	    value_is_text(primary->stuck_in, stage_names[STAGE_PEER_WAIT]))
		return primary->stages[STAGE_PEER_WAIT];
	return DURATION_UNKNOWN;
}
