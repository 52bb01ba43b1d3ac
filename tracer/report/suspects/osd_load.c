#include "tracer/report/suspects/osd_load.h"

#include "tracer/report/suspects/osd_activity.h"
#include "tracer/report/suspects/paused_primary.h"
#include "tracer/report/suspects/uneven_tracing.h"

/* A summary does not say how its ops overlapped, so assume the least possible overlap. */
static void add_to_load(struct osd_load *load, const struct op_record *op,
			const struct op_summary *summary, uint64_t count, uint64_t sum_us)
{
	double mean_bytes = summary ? (double)summary->bytes / (double)summary->ops
				    : (double)op_record_size_bytes(op);
	double traffic = (double)count * (1 + mean_bytes / BYTES_PER_OP);
	uint64_t start_us = summary ? summary->first_start_us : op->time_us;
	uint64_t end_us = summary ? summary->last_end_us : op->time_us + sum_us;
	uint64_t from_us = max_u64(start_us, load->busy_until_us);

	load->traffic += traffic;
	origin_sums_add(&load->traffic_by_origin, op->origin, traffic);
	if (!summary && !duration_known(sum_us))
		return;
	load->sum_us += sum_us;
	load->busy_until_us = max_u64(from_us, min_u64(from_us + sum_us, end_us));
	load->busy_us += load->busy_until_us - from_us;
}

/* The OSD with ID, which took part in OP. */
static struct osd_stats *involve_osd(struct osd_latency_stats *stats, const struct op_record *op,
				     int32_t id, bool selected)
{
	struct osd_stats *osd = cells_osd(stats, op->id.cluster, id);

	if (osd)
		osd->is_selected |= selected;
	return osd;
}

static void add_load_on_peers(struct osd_latency_stats *stats, const struct op_record *op,
			      const struct op_summary *summary, bool selected)
{
	struct osd_stats *peer;

	for (size_t i = 0; i < op->peer_count; i++) {
		peer = involve_osd(stats, op, op->peers[i].osd, selected);
		if (peer)
			add_to_load(&peer->from_primaries, op, NULL, 1,
				    peer_round_trip_us(op, &op->peers[i]));
	}
	for (size_t i = 0; summary && i < summary->time_count; i++) {
		struct summary_time time = op_summary_time(summary, i);

		peer = summary_time_is_round_trip(&time)
			       ? involve_osd(stats, op, time.osd, selected)
			       : NULL;
		if (peer)
			add_to_load(&peer->from_primaries, op, summary, time.tally.count,
				    time.tally.sum_us);
	}
}

void osd_load_add(struct osd_latency_stats *stats, const struct op_record *op,
		  const struct op_summary *summary, bool selected)
{
	struct osd_stats *osd =
		op->side->is_rados ? involve_osd(stats, op, op->osd, selected) : NULL;
	uint64_t count = summary ? summary->ops : 1;
	uint64_t sum_us = summary ? summary->latency.sum_us : op->latency_us;

	if (!osd)
		return;
	stats->has_summaries |= summary && selected;
	add_to_load(op->side->is_in_osd ? &osd->inside : &osd->from_clients, op, summary, count,
		    sum_us);
	if (op->side->is_in_osd) {
		uneven_tracing_add_process(stats, osd, op);
		osd_note_running(stats, osd, op, summary);
		osd->host = op->host ?: osd->host;
		osd->has_summaries |= summary && selected;
		if (selected && stats->has_summaries)
			osd_activity_add(stats, osd, op, op->latency_us);
	}
	for (size_t i = 0; op->write && i < op->acting_count; i++) {
		struct osd_stats *replica = involve_osd(stats, op, op->acting[i], selected);

		if (replica && replica != osd)
			add_to_load(&replica->from_clients, op, summary, count, sum_us);
	}
	add_load_on_peers(stats, op, summary, selected);
}
