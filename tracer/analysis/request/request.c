#include "tracer/analysis/request/request.h"

void request_destroy(struct request *request)
{
	while (request->parts) {
		struct part *part = request->parts;

		request->parts = part->next;
		spares_give(part->spares, part, part->bytes);
	}
	spares_give(request->spares, request, sizeof(*request));
}

const struct part *request_head(const struct request *request)
{
	const struct part *head = request->parts;

	FOR_EACH_PART(part, request) {
		if (part->side < head->side ||
		    (part->side == head->side &&
		     duration_or_zero(part->latency_us) > duration_or_zero(head->latency_us)))
			head = part;
	}
	return head;
}

const struct part *request_served_by(const struct request *request, const struct part *client)
{
	const struct part *found = NULL;

	FOR_EACH_PART(part, request) {
		if (part->side != SIDE_PRIMARY ||
		    (client->osd != NO_OSD && part->osd != client->osd))
			continue;
		if (!found || found->state == PART_DROPPED || part->attempts > found->attempts)
			found = part;
	}
	return found;
}

static bool answers(const struct part *part, const struct part *primary,
		    const struct part_peer *peer)
{
	return part->side == SIDE_REPLICA && part->osd == peer->osd && part->write != peer->reads &&
	       (part->primary == NO_OSD || part->primary == primary->osd) &&
	       (!peer->has_backend_tid || !part->has_backend_tid ||
		(part->backend_tid == peer->backend_tid && part->shard == peer->shard));
}

void request_match_peers(struct request *request)
{
	FOR_EACH_PART(primary, request) {
		for (struct part_peer *peer = primary->peers;
		     peer < primary->peers + primary->peer_count; peer++) {
			FOR_EACH_PART(part, request) {
				if (answers(part, primary, peer) &&
				    (!peer->own || peer->own->state == PART_DROPPED))
					peer->own = part;
			}
		}
	}
}

/* Between the attempts of a resent op lies a wait for a new map, which is no time in transit. */
bool client_remainder(const struct part *client, const struct part *primary, int64_t *remainder_us)
{
	if (!primary || !part_is_measured(client) || !part_is_measured(primary) ||
	    client->attempts > 1)
		return false;
	*remainder_us = (int64_t)client->latency_us - (int64_t)primary->latency_us;
	return true;
}

bool peer_remainder(const struct part_peer *peer, const struct part *own, int64_t *remainder_us)
{
	if (!own || !part_is_measured(own) || !duration_known(peer->latency_us))
		return false;
	*remainder_us = (int64_t)peer->latency_us - (int64_t)duration_or_zero(peer->queue_us) -
			(int64_t)own->latency_us;
	return true;
}

uint64_t peer_round_trip_us(const struct part *primary, const struct part_peer *peer)
{
	if (duration_known(peer->latency_us))
		return peer->latency_us -
		       min_u64(peer->latency_us, duration_or_zero(peer->queue_us));
	if (part_is_open(primary) && primary->stages && primary->stuck_in &&
	    value_is_text(primary->stuck_in, stage_names[STAGE_PEER_WAIT]))
		return primary->stages[STAGE_PEER_WAIT];
	return DURATION_UNKNOWN;
}
