#include "tracer/request/request.h"

void request_destroy(struct request *request)
{
	while (request->parts) {
		struct op_record *part = request->parts;

		request->parts = part->next;
		spares_give(part->spares, part, part->bytes);
	}
	spares_give(request->spares, request, sizeof(*request));
}

const struct op_record *request_head(const struct request *request)
{
	const struct op_record *head = request->parts;

	FOR_EACH_PART(part, request) {
		if (part->side->id < head->side->id ||
		    (part->side == head->side &&
		     duration_or_zero(part->latency_us) > duration_or_zero(head->latency_us)))
			head = part;
	}
	return head;
}

const struct op_record *request_served_by(const struct request *request,
					  const struct op_record *client)
{
	const struct op_record *found = NULL;

	FOR_EACH_PART(part, request) {
		if (!part->side->is_primary || (client->osd != NO_OSD && part->osd != client->osd))
			continue;
		if (!found || found->state == OP_DROPPED || part->attempts > found->attempts)
			found = part;
	}
	return found;
}

static bool answers(const struct op_record *part, const struct op_record *primary,
		    const struct op_record_peer *peer)
{
	return part->side->is_replica && part->osd == peer->osd && part->write != peer->reads &&
	       (part->primary == NO_OSD || part->primary == primary->osd) &&
	       (!peer->has_backend_tid || !part->has_backend_tid ||
		(part->backend_tid == peer->backend_tid && part->shard == peer->shard));
}

void request_match_peers(struct request *request)
{
	FOR_EACH_PART(primary, request) {
		for (struct op_record_peer *peer = primary->peers;
		     peer < primary->peers + primary->peer_count; peer++) {
			FOR_EACH_PART(part, request) {
				if (answers(part, primary, peer) &&
				    (!peer->own || peer->own->state == OP_DROPPED))
					peer->own = part;
			}
		}
	}
}
