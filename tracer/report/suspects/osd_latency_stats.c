#include "tracer/report/suspects/osd_latency_stats.h"

#include "tracer/report/suspects/osd_activity.h"
#include "tracer/report/suspects/paused_primary.h"
#include "tracer/report/suspects/stalls.h"
#include "tracer/report/suspects/uneven_tracing.h"
#include "tracer/report/suspects/unjoined.h"

/* The request or the summary that is being added. */
struct sample_source {
	struct osd_latency_stats *stats;
	const struct op_class *class;
	enum stall_source kind;
	/* When the request's head ran, by its own clock; or when the summary's slowest op ran. */
	struct period period;
};

/* One duration of a request, or several of a summary. */
struct samples {
	struct tally tally;
	uint64_t max_us;
};

static struct samples one_sample(uint64_t time_us)
{
	struct samples samples = { .max_us = time_us };

	tally_add(&samples.tally, time_us);
	return samples;
}

/* Only a summary's slowest op can count as a stall, since the other ops' starts are unknown. */
static struct stalled_op stalled_op_of(const struct sample_source *source, uint64_t time_us)
{
	return (struct stalled_op){ source->kind, source->period, time_us };
}

static void add_to_set(const struct sample_source *source, struct osd_set_cell *cell,
		       struct samples samples, bool is_explained)
{
	if (!cell)
		return;
	tally_merge(&cell->all, &samples.tally);
	if (is_explained)
		return;
	tally_merge(&cell->unexplained, &samples.tally);
	stalls_add_to_set(source->stats, cell, stalled_op_of(source, samples.max_us));
}

static void add_client_samples(const struct sample_source *source, const struct op_record *client,
			       struct samples samples, bool is_explained)
{
	struct osd_set_cell *cell =
		client->write && client->acting_count
			? cells_of_client(source->stats, source->class, client->acting,
					  client->acting_count)
			: cells_of_client(source->stats, source->class, &client->osd, 1);

	add_to_set(source, cell, samples, is_explained);
}

/* Adds the time that SENDER waited for OSD. OSD may have the op only in a summary. */
static void add_unjoined_outside(const struct sample_source *source, const struct op_class *class,
				 const struct op_record *sender, struct osd_stats *osd,
				 struct samples samples)
{
	struct unjoined_link *link = unjoined_link_of(
		source->stats, class, osd->id, sender->side->is_in_osd ? sender->osd : NO_OSD);

	if (link)
		tally_merge(source->kind == STALLS_IN_REQUESTS ? &link->outside_in_rows
							       : &link->outside_in_summaries,
			    &samples.tally);
	stalls_add_wait(source->stats, osd, sender, stalled_op_of(source, samples.max_us));
}

/*
 * Adds the time that OP spent inside its OSD. The sender, which is PRIMARY or a client, may have
 * the op only in a summary.
 */
static void add_unjoined_inside(const struct sample_source *source, const struct op_record *op,
				int32_t primary, struct samples samples)
{
	const struct op_class *class = op->side->is_replica
					       ? cells_peer_link_class(source->stats, op, op->write)
					       : source->class;
	struct unjoined_link *link = unjoined_link_of(source->stats, class, op->osd, primary);

	if (!link)
		return;
	tally_merge(&link->inside, &samples.tally);
	link->max_inside_us = max_u64(link->max_inside_us, samples.max_us);
}

/*
 * Returns COMPONENT_COUNT for a stage that is not added directly. `queue` and `store` are added
 * separately, once the store's callback has been moved from `store` to `queue`. Delays and the
 * stages after `store` are waits for others, so they do not count against this OSD.
 */
static enum component component_of_stage(const struct op_record *op, enum stage stage)
{
	/* A primary's message to its own shard bypasses the messenger, and is slower by nature. */
	bool came_by_messenger = op->primary != op->osd;

	switch (stage) {
	case STAGE_THROTTLE:
		return came_by_messenger ? COMPONENT_THROTTLE : COMPONENT_COUNT;
	case STAGE_RECEIVE:
		return came_by_messenger ? COMPONENT_RECEIVE : COMPONENT_COUNT;
	case STAGE_DISPATCH:
		return came_by_messenger ? COMPONENT_DISPATCH : COMPONENT_COUNT;
	case STAGE_OSD:
		if (!op->side->is_primary)
			return COMPONENT_REPLICA_OSD;
		return op_record_writes_to_shards(op) ? COMPONENT_COUNT : COMPONENT_PRIMARY_OSD;
	default:
		if (stage >= MAIN_STAGE_COUNT && stage < MAIN_STAGE_COUNT + STORE_STAGE_COUNT)
			return COMPONENT_FIRST_STORE_STAGE + (stage - MAIN_STAGE_COUNT);
		return COMPONENT_COUNT;
	}
}

/* An op that was resent or held back waited for a map, and not for its final OSDs. */
static bool was_sent_once(const struct op_record *client)
{
	return client->attempts != 0 && client->attempts <= 1;
}

static void add_sample(const struct sample_source *source, struct osd_cell *cell,
		       enum component component, uint64_t time_us)
{
	if (component == COMPONENT_COUNT || !duration_known(time_us))
		return;
	tally_add(&cell->tallies[component], time_us);
	if (stall_level_of(time_us))
		stalls_add_own(source->stats, cell->osd, stalled_op_of(source, time_us));
}

static void add_stages(const struct sample_source *source, struct osd_cell *cell,
		       const struct op_record *op)
{
	const uint64_t *stages = op->stages;
	uint64_t round_trip_us = mean_round_trip_us_of(op);

	for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
		add_sample(source, cell, component_of_stage(op, stage), stages[stage]);
	add_sample(source, cell, COMPONENT_QUEUE, thread_wait_us_of(stages));
	add_sample(source, cell, COMPONENT_STORE, store_work_us_of(stages));
	if (op->write && duration_known(stages[STAGE_QUEUE]))
		tally_add(&cell->raw_queue, stages[STAGE_QUEUE]);
	if (op->write && duration_known(stages[STAGE_STORE]))
		tally_add(&cell->raw_store, stages[STAGE_STORE]);
	/* A peer's round trip includes its store, so the primary's own store should take less. */
	if (duration_known(round_trip_us) && duration_known(stages[STAGE_STORE])) {
		tally_add(&cell->osd->own_store, stages[STAGE_STORE]);
		tally_add(&cell->osd->peer_trips, round_trip_us);
	}
}

/* The OSD with ID if it may have the request in a summary, and otherwise NULL. */
static struct osd_stats *summarizing_osd(const struct sample_source *source, int32_t id)
{
	struct osd_stats *osd = source->stats->has_summaries
					? cells_osd(source->stats, source->class->cluster, id)
					: NULL;

	if (!osd || !osd->has_summaries || !osd_was_traced(source->stats, osd, source->period))
		return NULL;
	return osd;
}

static void add_peer(const struct sample_source *source, const struct op_record *primary,
		     const struct op_record_peer *peer)
{
	struct osd_latency_stats *stats = source->stats;
	uint64_t round_trip_us = peer_round_trip_us(primary, peer);
	const struct op_class *link_class = source->class;
	struct osd_stats *summarizing = NULL;
	struct osd_set_cell *trips;
	int64_t remainder_us;

	if (peer->osd == primary->osd || !duration_known(round_trip_us))
		return;
	if (stats->has_summaries)
		link_class = cells_peer_link_class(stats, primary, !peer->reads);
	trips = cells_of_link(stats, source->class, COMPONENT_ROUND_TRIP, peer->osd, primary->osd);
	link_learn_clocks(trips, primary, peer);
	if (link_class && primary_was_paused(stats, trips, primary, peer)) {
		add_to_set(
			source,
			cells_of_link(stats, link_class, COMPONENT_PEER_LINK, primary->osd,
				      peer->osd),
			one_sample(round_trip_us - (peer->peer_op ? peer->peer_op->latency_us : 0)),
			false);
		return;
	}
	if (!peer->peer_op && duration_known(peer->latency_us))
		summarizing = summarizing_osd(source, peer->osd);
	if (summarizing)
		add_unjoined_outside(source, link_class, primary, summarizing,
				     one_sample(round_trip_us));
	if (!primary_lags(primary))
		add_to_set(source, trips, one_sample(round_trip_us), peer->peer_op || summarizing);
	if (link_class && peer_remainder(peer, &remainder_us))
		add_to_set(source,
			   cells_of_link(stats, link_class, COMPONENT_PEER_LINK, peer->osd,
					 primary->osd),
			   one_sample(not_below_zero(remainder_us)), false);
}

static void add_client(const struct sample_source *source, const struct op_record *client,
		       const struct op_record *primary)
{
	struct osd_stats *summarizing = NULL;

	if (!duration_known(client->latency_us) || !was_sent_once(client))
		return;
	if (!primary && client->is_measured)
		summarizing = summarizing_osd(source, client->osd);
	if (summarizing)
		add_unjoined_outside(source, source->class, client, summarizing,
				     one_sample(client->latency_us));
	add_client_samples(source, client, one_sample(client->latency_us), primary || summarizing);
}

static struct osd_cell *cell_of_op(const struct sample_source *source, const struct op_record *op)
{
	const struct op_class *class = source->class;

	if (!op->side->is_in_osd)
		return NULL;
	/*
	 * A replica's summaries lack the primary's op name, so classify its rows without that name
	 * too.
	 */
	if (op->side->is_replica && source->stats->has_summaries)
		class = cells_class(source->stats, op);
	return cells_of_osd(source->stats, class, op->osd);
}

void osd_latency_stats_add_request(struct osd_latency_stats *stats, const struct request *request,
				   const struct op_record *head)
{
	const struct sample_source source = {
		.stats = stats,
		.class = head->side->is_rados ? cells_class(stats, head) : NULL,
		.kind = STALLS_IN_REQUESTS,
		.period = { head->time_us, op_record_end_us(head) },
	};
	const struct op_record *primary = NULL;
	bool has_primary = false;

	if (!source.class)
		return;
	if (head->side->is_rados_client) {
		primary = request_served_by(request, head);
		add_client(&source, head, primary);
	}
	FOR_EACH_OP(op, request) {
		struct osd_cell *cell = cell_of_op(&source, op);
		int64_t remainder_us;

		if (cell && op->stages)
			add_stages(&source, cell, op);
		if (cell && op == primary && client_remainder(head, op, &remainder_us))
			add_sample(&source, cell, COMPONENT_CLIENT_LINK,
				   not_below_zero(remainder_us));
		for (size_t i = 0; i < op->peer_count; i++)
			add_peer(&source, op, &op->peers[i]);
		has_primary |= op->side->is_primary;
	}
	if (!stats->has_summaries)
		return;
	FOR_EACH_OP(op, request) {
		if (op->is_measured && op->side->is_replica && !has_primary)
			add_unjoined_inside(&source, op, op->primary, one_sample(op->latency_us));
		else if (op->is_measured && op->side->is_primary && op == head)
			add_unjoined_inside(&source, op, NO_OSD, one_sample(op->latency_us));
	}
}

/*
 * Adds SENDER's wait for the OSD with ID. Returns false unless SENDER is measured and that OSD was
 * being traced.
 */
static bool add_summarized_wait(const struct sample_source *source, const struct op_class *class,
				const struct op_record *sender, const struct op_summary *summary,
				int32_t id, struct samples samples)
{
	struct osd_stats *osd = cells_osd(source->stats, source->class->cluster, id);
	const struct period period = { summary->first_start_us, summary->last_end_us };

	if (!sender->is_measured || !osd_was_traced(source->stats, osd, period))
		return false;
	add_unjoined_outside(source, class, sender, osd, samples);
	return true;
}

static void add_summarized_round_trips(const struct sample_source *source,
				       const struct op_record *primary,
				       const struct op_summary *summary,
				       const struct summary_time *time)
{
	const struct samples samples = { time->tally, time->max_us };
	const struct op_class *link_class = cells_peer_link_class(
		source->stats, primary, value_is_text(&time->name, KIND_SUB_WRITE));
	bool is_explained =
		add_summarized_wait(source, link_class, primary, summary, time->osd, samples);

	if (time->measure != MEASURE_LATE_ROUND_TRIP)
		add_to_set(source,
			   cells_of_link(source->stats, source->class, COMPONENT_ROUND_TRIP,
					 time->osd, primary->osd),
			   samples, is_explained);
}

static void add_osd_summary(const struct sample_source *source, const struct op_record *op,
			    const struct op_summary *summary, struct osd_cell *cell)
{
	struct tally store = { 0 }, peer_trips = { 0 };

	for (size_t i = 0; i < summary->time_count; i++) {
		struct summary_time time = op_summary_time(summary, i);
		enum stage stage =
			time.measure == MEASURE_STAGE ? stage_named(&time.name) : STAGE_COUNT;
		enum component component = component_of_stage(op, stage);

		if (time.measure == MEASURE_THREAD_WAIT)
			component = COMPONENT_QUEUE;
		if (time.measure == MEASURE_STORE_WORK)
			component = COMPONENT_STORE;
		if (component != COMPONENT_COUNT) {
			tally_merge(&cell->tallies[component], &time.tally);
			stalls_add_own(source->stats, cell->osd,
				       stalled_op_of(source, time.max_us));
		} else if (summary_time_is_round_trip(&time)) {
			add_summarized_round_trips(source, op, summary, &time);
		} else if (time.measure == MEASURE_LATENCY && op->is_measured) {
			add_unjoined_inside(source, op, time.osd,
					    (struct samples){ time.tally, time.max_us });
		} else if (time.measure == MEASURE_MEAN_ROUND_TRIP) {
			tally_merge(&peer_trips, &time.tally);
		} else if (stage == STAGE_STORE) {
			tally_merge(&store, &time.tally);
		} else if (stage == STAGE_QUEUE && op->write) {
			tally_merge(&cell->raw_queue, &time.tally);
		}
	}
	if (op->write)
		tally_merge(&cell->raw_store, &store);
	/* These two are compared by their sums, so they must cover the same ops. */
	if (store.count && store.count == peer_trips.count) {
		tally_merge(&cell->osd->own_store, &store);
		tally_merge(&cell->osd->peer_trips, &peer_trips);
	}
}

static void add_client_summary(const struct sample_source *source, const struct op_record *client,
			       const struct op_summary *summary)
{
	for (size_t i = 0; i < summary->time_count; i++) {
		struct summary_time time = op_summary_time(summary, i);
		const struct samples samples = { time.tally, time.max_us };

		if (time.measure == MEASURE_LATENCY)
			add_client_samples(source, client, samples,
					   add_summarized_wait(source, source->class, client,
							       summary, client->osd, samples));
	}
}

void osd_latency_stats_add_summary(struct osd_latency_stats *stats, const struct op_record *example,
				   const struct op_summary *summary)
{
	const struct sample_source source = {
		.stats = stats,
		.class = example->side->is_rados ? cells_class(stats, example) : NULL,
		.kind = STALLS_IN_SUMMARIES,
		.period = { summary->slowest_at_us, summary->slowest_at_us + summary->max_us },
	};
	struct osd_cell *cell = source.class ? cell_of_op(&source, example) : NULL;

	if (cell)
		add_osd_summary(&source, example, summary, cell);
	else if (source.class && example->side->is_rados_client && was_sent_once(example))
		add_client_summary(&source, example, summary);
}

static double scaled_traffic_of(const struct osd_load *load, const struct origin_times *times,
				double seconds)
{
	struct value rate = origin_sums_per_s(&load->traffic_by_origin, times, ALL_TIME);

	return value_present(&rate) ? rate.f * seconds : load->traffic;
}

void osd_latency_stats_snapshot(struct osd_latency_stats *snapshot,
				const struct osd_latency_stats *stats,
				const struct origin_times *times)
{
	double seconds = origin_times_longest_s(times);
	const struct osd_stats *osd;

	cells_copy(snapshot, stats);
	stalls_snapshot(snapshot, stats);
	unjoined_links_add_to_cells(snapshot, stats);
	uneven_tracing_correct(snapshot, stats);
	for (size_t position = 0; (osd = hash_map_next(&stats->osds, &position));) {
		struct osd_stats *copy = cells_osd(snapshot, osd->cluster, osd->id);

		copy->from_clients.scaled_traffic =
			scaled_traffic_of(&osd->from_clients, times, seconds);
		copy->from_primaries.scaled_traffic =
			scaled_traffic_of(&osd->from_primaries, times, seconds);
		copy->inside.scaled_traffic = scaled_traffic_of(&osd->inside, times, seconds);
	}
}
