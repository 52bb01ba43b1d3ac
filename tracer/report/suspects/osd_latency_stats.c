#include "tracer/report/suspects/osd_latency_cells.h"

/* The request that is being shared out. */
struct case_file {
	struct evidence *evidence;
	const struct op_record *head;
	const struct op_class *class;
	struct period period; /* by the head's clock, which serves for all its parts */
};

static inline void occupy(struct occupancy *occupancy, const struct op_record *part,
			  uint64_t duration_us)
{
	uint64_t from_us = max_u64(part->time_us, occupancy->busy_until_us);
	double traffic = 1 + (double)op_record_size_bytes(part) / BYTES_PER_OP;

	occupancy->traffic += traffic;
	origin_sums_add(&occupancy->traffic_by_origin, part->origin, traffic);
	if (!duration_known(duration_us))
		return;
	occupancy->sum_us += duration_us;
	occupancy->busy_until_us = max_u64(from_us, part->time_us + duration_us);
	occupancy->busy_us += occupancy->busy_until_us - from_us;
}

void evidence_add_part(struct evidence *evidence, const struct op_record *part, bool selected)
{
	const struct value *cluster = part->id.cluster;
	struct osd_record *osd = evidence_meet_osd(evidence, part, selected);
	struct osd_record *other;

	if (!osd)
		return;
	occupy(part->side->is_rados_client ? &osd->for_clients : &osd->inside, part,
	       part->latency_us);
	if (part->side->is_in_osd && selected && evidence->has_summaries) {
		evidence_note_traced(evidence, osd, part->time_us);
		evidence_note_held(evidence, osd, part, part->latency_us);
	}
	for (size_t i = 0; part->write && i < part->acting_count; i++) {
		other = evidence_osd(evidence, cluster, part->acting[i]);
		if (!other || other == osd)
			continue;
		occupy(&other->for_clients, part, part->latency_us);
		other->is_selected |= selected;
	}
	for (size_t i = 0; i < part->peer_count; i++) {
		other = evidence_osd(evidence, cluster, part->peers[i].osd);
		if (!other)
			continue;
		occupy(&other->for_primaries, part, peer_round_trip_us(part, &part->peers[i]));
		other->is_selected |= selected;
	}
}

static struct stalled_op stalled_op_of(const struct case_file *file, uint64_t time_us)
{
	return (struct stalled_op){ STALLS_IN_REQUESTS, file->period, time_us };
}

static inline void charge(const struct case_file *file, struct own_cell *cell, enum cause cause,
			  uint64_t time_us)
{
	if (!duration_known(time_us))
		return;
	tally_add(&cell->tallies[cause], time_us);
	if (time_us >= stall_lengths_us[0])
		stalls_note_own(file->evidence, cell->osd, stalled_op_of(file, time_us));
}

/* Delays and the stages after `store` are waits for other ops or other OSDs. */
static void add_stages(const struct case_file *file, struct own_cell *cell,
		       const struct op_record *part)
{
	const uint64_t *stages = part->stages;

	if (came_by_messenger(part)) {
		charge(file, cell, CAUSE_THROTTLE, stages[STAGE_THROTTLE]);
		charge(file, cell, CAUSE_RECEIVE, stages[STAGE_RECEIVE]);
		charge(file, cell, CAUSE_DISPATCH, stages[STAGE_DISPATCH]);
	}
	charge(file, cell, CAUSE_QUEUE, thread_wait_us_of(stages));
	if (osd_stage_cause(part) != CAUSE_COUNT)
		charge(file, cell, osd_stage_cause(part), stages[STAGE_OSD]);
	charge(file, cell, CAUSE_STORE, store_work_us_of(stages));
	for (size_t i = 0; i < STORE_PART_COUNT; i++)
		charge(file, cell, CAUSE_FIRST_STORE_PART + i, stages[MAIN_STAGE_COUNT + i]);
	if (part->write && duration_known(stages[STAGE_QUEUE]))
		tally_add(&cell->bare_queue, stages[STAGE_QUEUE]);
	if (part->write && duration_known(stages[STAGE_STORE]))
		tally_add(&cell->whole_store, stages[STAGE_STORE]);
}

void evidence_settle(struct evidence *evidence)
{
	const struct set_charge *charges = evidence->pending;
	struct set_cell *cells[MAX_PENDING_CHARGES];
	size_t count = evidence->pending_count;

	for (size_t i = 0; i < count; i++) {
		cells[i] = evidence_set_cell(evidence, &charges[i]);
		if (cells[i]) {
			__builtin_prefetch(&cells[i]->all);
			__builtin_prefetch(&cells[i]->open.squares);
		}
	}
	for (size_t i = 0; i < count; i++) {
		if (cells[i])
			tally_add(&cells[i]->all, charges[i].time_us);
		if (cells[i] && charges[i].is_open)
			tally_add(&cells[i]->open, charges[i].time_us);
	}
	evidence->pending_count = 0;
}

static inline struct set_charge *next_charge(const struct case_file *file)
{
	return &file->evidence->pending[file->evidence->pending_count];
}

/* Stalls are noted at once, since their order matters. */
static inline void finish_charge(const struct case_file *file, uint64_t time_us, bool is_open)
{
	struct evidence *evidence = file->evidence;
	struct set_charge *charge = next_charge(file);

	charge->time_us = time_us;
	charge->is_open = is_open;
	if (is_open && time_us >= stall_lengths_us[0])
		stalls_note_for_set(evidence, evidence_set_cell(evidence, charge),
				    stalled_op_of(file, time_us));
	hash_map_expect(&evidence->set_cells, charge->key);
	if (++evidence->pending_count == MAX_PENDING_CHARGES)
		evidence_settle(evidence);
}

/* The OSD with ID if it may have the op, for which it has no row, in a summary. Otherwise NULL. */
static struct osd_record *summarizing_osd(const struct case_file *file, int32_t id)
{
	struct osd_record *osd = file->evidence->has_summaries
					 ? evidence_osd(file->evidence, file->head->id.cluster, id)
					 : NULL;

	if (!osd || !osd->has_summaries || !evidence_was_traced(file->evidence, osd, file->period))
		return NULL;
	return osd;
}

static void add_asked(const struct case_file *file, const struct op_class *class,
		      struct osd_record *osd, const struct op_record *asker, uint64_t time_us)
{
	struct unjoined_link *link = evidence_unjoined_link(
		file->evidence, class, osd->id, asker->side->is_rados_client ? NO_OSD : asker->osd);

	if (link)
		tally_add(&link->in_rows, time_us);
	stalls_note_asked(file->evidence, osd, asker, stalled_op_of(file, time_us));
}

/* PART's asker has no row of it, but may have it in a summary. */
static void add_unasked(const struct case_file *file, const struct op_record *part)
{
	struct evidence *evidence = file->evidence;
	struct unjoined_link *link;

	if (part->side->is_replica)
		link = evidence_unjoined_link(evidence,
					      evidence_peer_link_class(evidence, part, part->write),
					      part->osd, part->primary);
	else
		link = evidence_unjoined_link(evidence, file->class, part->osd, NO_OSD);
	if (!link)
		return;
	tally_add(&link->inside, part->latency_us);
	link->max_inside_us = max_u64(link->max_inside_us, part->latency_us);
}

static void add_peer(const struct case_file *file, const struct op_record *primary,
		     const struct op_record_peer *peer)
{
	struct evidence *evidence = file->evidence;
	uint64_t round_trip_us = peer_round_trip_us(primary, peer);
	const struct op_class *link_class = file->class;
	struct osd_record *summarizing = NULL;
	int64_t remainder_us;

	if (peer->osd == primary->osd)
		return;
	if (evidence->has_summaries)
		link_class = evidence_peer_link_class(evidence, primary, !peer->reads);
	if (!peer->own && duration_known(peer->latency_us))
		summarizing = summarizing_osd(file, peer->osd);
	if (summarizing)
		add_asked(file, link_class, summarizing, primary, round_trip_us);
	if (duration_known(round_trip_us) && !primary_lags(primary)) {
		set_charge_for_link(next_charge(file), file->class, CAUSE_ROUND_TRIP, peer->osd,
				    primary->osd);
		finish_charge(file, round_trip_us, !peer->own && !summarizing);
	}
	if (link_class && peer_remainder(peer, peer->own, &remainder_us)) {
		set_charge_for_link(next_charge(file), link_class, CAUSE_PEER_LINK, peer->osd,
				    primary->osd);
		finish_charge(file, not_below_zero(remainder_us), true);
	}
}

/* A peer's round trip holds its store, so it is more than the primary's own store should take. */
static void add_beside_peers(struct osd_record *osd, const struct op_record *primary)
{
	uint64_t round_trip_us = mean_round_trip_us_of(primary);

	if (!duration_known(round_trip_us) || !duration_known(primary->stages[STAGE_STORE]))
		return;
	tally_add(&osd->own_store, primary->stages[STAGE_STORE]);
	tally_add(&osd->peer_trips, round_trip_us);
}

static void add_client(const struct case_file *file, const struct op_record *primary)
{
	const struct op_record *client = file->head;
	struct osd_record *summarizing = NULL;

	if (!duration_known(client->latency_us) || !was_sent_once(client))
		return;
	if (!primary && client->is_measured)
		summarizing = summarizing_osd(file, client->osd);
	if (summarizing)
		add_asked(file, file->class, summarizing, client, client->latency_us);
	set_charge_for_client(next_charge(file), file->class, client);
	finish_charge(file, client->latency_us, !primary && !summarizing);
}

/* A replica's summary does not know its primary's op, and its rows must be classed as it is. */
static const struct op_class *class_of_part(const struct case_file *file,
					    const struct op_record *part)
{
	if (part->side->is_replica && file->evidence->has_summaries)
		return evidence_class(file->evidence, part);
	return file->class;
}

void evidence_add_request(struct evidence *evidence, const struct request *request,
			  const struct op_record *head)
{
	struct case_file file = { evidence, head, NULL, { head->time_us, op_record_end_us(head) } };
	const struct op_record *primary = NULL;
	bool has_primary = false;

	file.class = head->side->is_rados ? evidence_class(evidence, head) : NULL;
	if (!file.class)
		return;
	if (head->side->is_rados_client) {
		primary = request_served_by(request, head);
		add_client(&file, primary);
	}
	FOR_EACH_PART(part, request) {
		struct own_cell *cell =
			part->side->is_rados_client
				? NULL
				: evidence_own_cell(evidence, class_of_part(&file, part),
						    part->osd);
		int64_t remainder_us;

		if (cell && part->stages)
			add_stages(&file, cell, part);
		if (cell && part->stages && part->peer_count)
			add_beside_peers(cell->osd, part);
		if (cell && part == primary && client_remainder(head, part, &remainder_us))
			charge(&file, cell, CAUSE_CLIENT_LINK, not_below_zero(remainder_us));
		for (size_t i = 0; i < part->peer_count; i++)
			add_peer(&file, part, &part->peers[i]);
		has_primary |= part->side->is_primary;
	}
	if (!evidence->has_summaries)
		return;
	FOR_EACH_PART(part, request) {
		if (part->is_measured && ((part->side->is_replica && !has_primary) ||
					  (part->side->is_primary && part == head)))
			add_unasked(&file, part);
	}
}

/* With no op of that class inside the OSD, nothing says where the time went. */
static void charge_unjoined(struct evidence *evidence, const struct unjoined_link *link)
{
	bool is_known = link->inside.count, of_clients = link->primary == NO_OSD;
	const struct op_record asked = { .osd = link->osd };
	struct tally time = link->in_rows;
	struct set_charge charge;
	struct set_cell *set;
	struct own_cell *own;

	tally_merge(&time, &link->summarized);
	if (!time.count)
		return;
	if (is_known)
		time = unjoined_link_time(link);
	if (is_known && of_clients) {
		own = evidence_own_cell(evidence, link->class, link->osd);
		if (own)
			tally_merge(&own->tallies[CAUSE_CLIENT_LINK], &time);
		return;
	}
	if (of_clients)
		set_charge_for_client(&charge, link->class, &asked);
	else
		set_charge_for_link(&charge, link->class,
				    is_known ? CAUSE_PEER_LINK : CAUSE_ROUND_TRIP, link->osd,
				    link->primary);
	set = evidence_set_cell(evidence, &charge);
	if (!set)
		return;
	tally_merge(&set->all, &time);
	tally_merge(&set->open, &time);
}

static void even_out(struct occupancy *occupancy, const struct origin_times *times, double seconds)
{
	struct value rate = origin_sums_per_s(&occupancy->traffic_by_origin, times, ALL_TIME);

	occupancy->even_traffic = value_present(&rate) ? rate.f * seconds : occupancy->traffic;
}

void evidence_finish(struct evidence *evidence, const struct origin_times *times)
{
	double seconds = origin_times_longest_s(times);
	const struct unjoined_link *link;
	struct osd_record *osd;

	for (size_t position = 0; (link = hash_map_next(&evidence->unjoined_links, &position));)
		charge_unjoined(evidence, link);
	evidence_drop_distrusted(evidence);
	evidence_level_store_stages(evidence);
	for (size_t position = 0; (osd = hash_map_next(&evidence->osds, &position));) {
		even_out(&osd->for_clients, times, seconds);
		even_out(&osd->for_primaries, times, seconds);
		even_out(&osd->inside, times, seconds);
		stalls_finish(evidence, osd);
	}
}
