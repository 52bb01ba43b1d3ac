/* Adds summaries to the evidence, by the rules that evidence.c has for single ops. */
#include "tracer/report/suspects/osd_latency_cells.h"

struct added_summary {
	struct evidence *evidence;
	const struct op_record *part;
	const struct op_class *class;
	struct period all, slowest; /* when its ops ran, and the slowest of them */
};

static bool is_round_trip(const struct summary_time *time)
{
	return time->measure == MEASURE_ROUND_TRIP || time->measure == MEASURE_LATE_ROUND_TRIP;
}

/* Nothing says how the ops overlapped, so they are taken to have run in turn where they can have.
 */
static void occupy(struct occupancy *occupancy, const struct op_record *part,
		   const struct op_summary *summary, const struct tally *times)
{
	uint64_t from_us = max_u64(summary->first_start_us, occupancy->busy_until_us);
	double mean_bytes = (double)summary->bytes / (double)summary->ops;
	double traffic = (double)times->count * (1 + mean_bytes / BYTES_PER_OP);

	occupancy->traffic += traffic;
	origin_sums_add(&occupancy->traffic_by_origin, part->origin, traffic);
	occupancy->sum_us += times->sum_us;
	occupancy->busy_until_us =
		max_u64(from_us, min_u64(from_us + times->sum_us, summary->last_end_us));
	occupancy->busy_us += occupancy->busy_until_us - from_us;
}

void evidence_add_summary_load(struct evidence *evidence, const struct op_record *part,
			       const struct op_summary *summary, bool selected)
{
	const struct value *cluster = part->id.cluster;
	struct osd_record *osd = evidence_meet_osd(evidence, part, selected);
	struct osd_record *other;

	if (!osd)
		return;
	occupy(part->side->is_rados_client ? &osd->for_clients : &osd->inside, part, summary,
	       &summary->latency);
	evidence->has_summaries |= selected;
	if (part->side->is_in_osd && selected) {
		osd->has_summaries = true;
		evidence_note_traced(evidence, osd, part->time_us);
		evidence_note_held(evidence, osd, part, summary->max_us);
	}
	for (size_t i = 0; i < part->acting_count; i++) {
		other = evidence_osd(evidence, cluster, part->acting[i]);
		if (!other || other == osd)
			continue;
		occupy(&other->for_clients, part, summary, &summary->latency);
		other->is_selected |= selected;
	}
	for (size_t i = 0; i < summary->time_count; i++) {
		struct summary_time time = op_summary_time(summary, i);

		other = is_round_trip(&time) ? evidence_osd(evidence, cluster, time.osd) : NULL;
		if (!other)
			continue;
		occupy(&other->for_primaries, part, summary, &time.tally);
		other->is_selected |= selected;
	}
}

/* A summary says only when its slowest op ran, so this counts no more stalls than there were. */
static struct stalled_op slowest_op(const struct added_summary *added, uint64_t time_us)
{
	return (struct stalled_op){ STALLS_IN_SUMMARIES, added->slowest, time_us };
}

static enum cause stage_cause(const struct op_record *part, enum stage stage)
{
	if (stage >= MAIN_STAGE_COUNT && stage < MAIN_STAGE_COUNT + STORE_PART_COUNT)
		return CAUSE_FIRST_STORE_PART + (stage - MAIN_STAGE_COUNT);
	if (stage == STAGE_OSD)
		return osd_stage_cause(part);
	if (!came_by_messenger(part))
		return CAUSE_COUNT;
	if (stage == STAGE_THROTTLE)
		return CAUSE_THROTTLE;
	if (stage == STAGE_RECEIVE)
		return CAUSE_RECEIVE;
	return stage == STAGE_DISPATCH ? CAUSE_DISPATCH : CAUSE_COUNT;
}

/* CAUSE_COUNT for a time that counts against nobody. */
static enum cause own_cause(const struct op_record *part, const struct summary_time *time)
{
	if (time->measure == MEASURE_STAGE)
		return stage_cause(part, stage_named(&time->name));
	if (time->measure == MEASURE_THREAD_WAIT)
		return CAUSE_QUEUE;
	return time->measure == MEASURE_STORE_WORK ? CAUSE_STORE : CAUSE_COUNT;
}

/* False if the OSD that was asked was not being traced, so that all the time is still open. */
static bool add_asked(const struct added_summary *added, const struct op_class *class, int32_t id,
		      int32_t primary, const struct summary_time *time)
{
	struct osd_record *osd = evidence_osd(added->evidence, added->class->cluster, id);
	struct unjoined_link *link;

	if (!added->part->is_measured || !evidence_was_traced(added->evidence, osd, added->all))
		return false;
	link = evidence_unjoined_link(added->evidence, class, id, primary);
	if (link)
		tally_merge(&link->summarized, &time->tally);
	stalls_note_asked(added->evidence, osd, added->part, slowest_op(added, time->max_us));
	return true;
}

static void charge_set(const struct added_summary *added, const struct set_charge *charge,
		       const struct summary_time *time, bool is_open)
{
	struct set_cell *cell = evidence_set_cell(added->evidence, charge);

	if (cell)
		tally_merge(&cell->all, &time->tally);
	if (!cell || !is_open)
		return;
	tally_merge(&cell->open, &time->tally);
	stalls_note_for_set(added->evidence, cell, slowest_op(added, time->max_us));
}

static void add_client_latency(const struct added_summary *added, const struct summary_time *time)
{
	struct set_charge charge;

	set_charge_for_client(&charge, added->class, added->part);
	charge_set(added, &charge, time,
		   !add_asked(added, added->class, added->part->osd, NO_OSD, time));
}

static void add_round_trips(const struct added_summary *added, const struct summary_time *time)
{
	const struct op_class *class = evidence_peer_link_class(
		added->evidence, added->part, value_is_text(&time->name, KIND_SUB_WRITE));
	bool is_open = !add_asked(added, class, time->osd, added->part->osd, time);
	struct set_charge charge;

	if (time->measure == MEASURE_LATE_ROUND_TRIP)
		return;
	set_charge_for_link(&charge, added->class, CAUSE_ROUND_TRIP, time->osd, added->part->osd);
	charge_set(added, &charge, time, is_open);
}

static void add_inside_latency(const struct added_summary *added, const struct summary_time *time)
{
	const struct op_record *part = added->part;
	const struct op_class *class =
		part->side->is_replica
			? evidence_peer_link_class(added->evidence, part, part->write)
			: added->class;
	struct unjoined_link *link =
		evidence_unjoined_link(added->evidence, class, part->osd, time->osd);

	if (!link)
		return;
	tally_merge(&link->inside, &time->tally);
	link->max_inside_us = max_u64(link->max_inside_us, time->max_us);
}

static void add_osd_times(const struct added_summary *added, const struct op_summary *summary)
{
	struct own_cell *cell = evidence_own_cell(added->evidence, added->class, added->part->osd);
	struct tally store = { 0 }, peer_trips = { 0 };

	for (size_t i = 0; cell && i < summary->time_count; i++) {
		struct summary_time time = op_summary_time(summary, i);
		enum cause cause = own_cause(added->part, &time);

		if (cause != CAUSE_COUNT) {
			tally_merge(&cell->tallies[cause], &time.tally);
			stalls_note_own(added->evidence, cell->osd, slowest_op(added, time.max_us));
		} else if (is_round_trip(&time)) {
			add_round_trips(added, &time);
		} else if (time.measure == MEASURE_LATENCY && added->part->is_measured) {
			add_inside_latency(added, &time);
		} else if (time.measure == MEASURE_MEAN_ROUND_TRIP) {
			tally_merge(&peer_trips, &time.tally);
		} else if (time.measure == MEASURE_STAGE &&
			   stage_named(&time.name) == STAGE_STORE) {
			tally_merge(&store, &time.tally);
		} else if (time.measure == MEASURE_STAGE && added->part->write &&
			   stage_named(&time.name) == STAGE_QUEUE) {
			tally_merge(&cell->bare_queue, &time.tally);
		}
	}
	if (cell && added->part->write)
		tally_merge(&cell->whole_store, &store);
	/* The two are compared by their sums, so they must be of the same ops. */
	if (store.count && store.count == peer_trips.count) {
		tally_merge(&cell->osd->own_store, &store);
		tally_merge(&cell->osd->peer_trips, &peer_trips);
	}
}

void evidence_add_summary_times(struct evidence *evidence, const struct op_record *part,
				const struct op_summary *summary)
{
	const struct added_summary added = {
		.evidence = evidence,
		.part = part,
		.class = part->side->is_rados ? evidence_class(evidence, part) : NULL,
		.all = { summary->first_start_us, summary->last_end_us },
		.slowest = { summary->slowest_at_us, summary->slowest_at_us + summary->max_us },
	};

	if (!added.class)
		return;
	if (part->side->is_in_osd) {
		add_osd_times(&added, summary);
		return;
	}
	for (size_t i = 0; was_sent_once(part) && i < summary->time_count; i++) {
		struct summary_time time = op_summary_time(summary, i);

		if (time.measure == MEASURE_LATENCY)
			add_client_latency(&added, &time);
	}
}
