/* Time on the network: the latency that a client or a primary saw, less the time in the OSD. */
#include "tracer/report/section.h"

enum leg {
	LEG_CLIENT_READ,
	LEG_CLIENT_WRITE,
	LEG_PEER_READ,
	LEG_PEER_WRITE,
	LEG_COUNT,
};

/* The statistics are an array of these, by leg. */
struct leg_times {
	struct histogram remainder_us; /* a negative remainder counts as 0 */
	uint64_t negative;
	uint64_t whole_us; /* the sum of the senders' latencies or round trips */
};

static void add_remainder(struct leg_times *leg, int64_t remainder_us, uint64_t whole_us)
{
	histogram_add(&leg->remainder_us, not_below_zero(remainder_us));
	if (remainder_us < 0)
		leg->negative++;
	leg->whole_us += whole_us;
}

static void add_peers(struct leg_times *legs, const struct op_record *primary)
{
	for (size_t i = 0; i < primary->peer_count; i++) {
		const struct op_record_peer *peer = &primary->peers[i];
		int64_t remainder_us;

		if (peer->osd != primary->osd && peer_remainder(peer, &remainder_us))
			add_remainder(&legs[peer->reads ? LEG_PEER_READ : LEG_PEER_WRITE],
				      remainder_us, peer->latency_us);
	}
}

static void add_request(void *stats, struct report_item *item)
{
	struct leg_times *legs = stats;
	const struct op_record *head = item->op, *primary;
	int64_t remainder_us;

	FOR_EACH_OP(op, item->request)
		add_peers(legs, op);
	if (!head->side->is_rados_client)
		return;
	primary = request_served_by(item->request, head);
	if (primary && client_remainder(head, primary, &remainder_us))
		add_remainder(&legs[primary->write ? LEG_CLIENT_WRITE : LEG_CLIENT_READ],
			      remainder_us, head->latency_us);
}

static void reset(void *stats)
{
	struct leg_times *legs = stats;

	for (enum leg id = 0; id < LEG_COUNT; id++)
		histogram_release(&legs[id].remainder_us);
}

static void take_snapshot(const void *stats, struct report_snapshot *snapshot)
{
	static const char *const links[LEG_COUNT] = { "client", "client", "peer", "peer" };
	static const char *const ops[LEG_COUNT] = { "read", "write", "read", "write" };
	const struct leg_times *legs = stats;
	struct document *doc = snapshot->document;
	struct report_table *table = document_add_table(
		doc, "network", "On the network, or unread in a socket",
		"The client leg is the client's latency minus the primary's. The peer leg is the "
		"primary's round trip to a peer minus the peer's own latency. An OSD finishes a "
		"read after it has sent the reply, so the difference can be negative; it then "
		"counts as zero.");

	for (enum leg id = 0; id < LEG_COUNT; id++) {
		const struct histogram *times = &legs[id].remainder_us;

		if (!times->count)
			continue;
		table_add_row(table);
		add_cell(table, "leg", "leg", UNIT_TEXT, value_string(links[id]));
		add_cell(table, "op", "op", UNIT_TEXT, value_string(ops[id]));
		add_cell(table, "ops", "ops", UNIT_COUNT, value_uint(times->count));
		add_cell(table, "below_zero", "below zero", UNIT_COUNT,
			 value_uint(legs[id].negative));
		add_cell(table, "mean_us", "mean", UNIT_DURATION, histogram_mean(times));
		add_cell(table, "p50_us", "p50", UNIT_DURATION, histogram_percentile(times, 500));
		add_cell(table, "p99_us", "p99", UNIT_DURATION, histogram_percentile(times, 990));
		add_cell(table, "p999_us", "p99.9", UNIT_DURATION,
			 histogram_percentile(times, 999));
		add_cell(table, "max_us", "max", UNIT_DURATION, value_uint(times->max));
		add_cell(table, "share", "of the whole", UNIT_SHARE,
			 cell_quotient((double)times->sum, (double)legs[id].whole_us));
	}
}

const struct report_section network_section = {
	.stats_bytes = sizeof(struct leg_times[LEG_COUNT]),
	.min_detail = DETAIL_ROWS,
	.add = { [ITEM_REQUEST] = add_request },
	.snapshot = take_snapshot,
	.reset = reset,
};
