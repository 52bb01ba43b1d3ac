#include "tracer/report/sections/network.h"

static void add_remainder(struct leg_times *leg, int64_t remainder_us, uint64_t whole_us)
{
	histogram_add(&leg->remainder_us, not_below_zero(remainder_us));
	leg->negative += remainder_us < 0;
	leg->whole_us += whole_us;
}

static void add_peers(struct network *network, const struct op_record *primary)
{
	for (const struct op_record_peer *peer = primary->peers;
	     peer < primary->peers + primary->peer_count; peer++) {
		const struct op_record *own = peer->own;
		int64_t remainder_us;

		network->peers_alone += !own;
		if (peer->osd != primary->osd && peer_remainder(peer, own, &remainder_us))
			add_remainder(&network->legs[peer->reads ? LEG_PEER_READ : LEG_PEER_WRITE],
				      remainder_us, peer->latency_us);
	}
}

void network_add(struct network *network, const struct request *request,
		 const struct op_record *head)
{
	const struct op_record *primary;
	int64_t remainder_us;

	FOR_EACH_PART(part, request)
		add_peers(network, part);
	network->primaries_alone += head->side->is_primary;
	if (!head->side->is_rados_client)
		return;
	primary = request_served_by(request, head);
	network->clients_alone += !primary;
	if (primary && client_remainder(head, primary, &remainder_us))
		add_remainder(&network->legs[primary->write ? LEG_CLIENT_WRITE : LEG_CLIENT_READ],
			      remainder_us, head->latency_us);
}

void network_release(struct network *network)
{
	for (size_t i = 0; i < LEG_COUNT; i++)
		histogram_release(&network->legs[i].remainder_us);
}
