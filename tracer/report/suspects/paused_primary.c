#include "tracer/report/suspects/paused_primary.h"

#define TICK_BITS 14 /* 16 ms */
#define MIN_PAUSE_US 100000
#define SLOW_DISPATCH_US 20000
#define MAX_TICKS 128		/* that are looked at, or set, at once */
#define MAX_TICK_BLOCKS 32768	/* in each generation; a block has 4 s of one OSD */
#define MAX_CLOCK_TRIP_US 10000 /* the most that a round trip may spend outside the replica */
#define CLOCK_MARGIN_US 70000ul /* a tick, and the difference of clocks at which Ceph warns */

static struct hash_key key_of(const struct osd_stats *osd, uint64_t tick)
{
	return (struct hash_key){ osd->index, 0, tick };
}

static void add_tick(struct running_ticks *ticks, struct osd_stats *osd, uint64_t tick)
{
	if (tick != osd->latest_tick)
		bit_set_add(&ticks->newer, key_of(osd, tick));
	osd->latest_tick = tick;
}

void osd_note_running(struct osd_latency_stats *stats, struct osd_stats *osd,
		      const struct op_record *op, const struct op_summary *summary)
{
	struct running_ticks *ticks = &stats->running;

	if (ticks->newer.blocks.count >= MAX_TICK_BLOCKS) {
		bit_set_release(&ticks->older);
		*ticks = (struct running_ticks){ .older = ticks->newer,
						 .older_from_us = ticks->newer_from_us,
						 .newer_from_us = op->time_us };
	}
	if (summary) {
		uint64_t first = summary->first_start_us >> TICK_BITS;
		uint64_t last = min_u64(summary->last_end_us >> TICK_BITS, first + MAX_TICKS);

		for (uint64_t tick = first; tick <= last; tick++)
			add_tick(ticks, osd, tick);
	} else if (duration_known(op->latency_us)) {
		add_tick(ticks, osd, op->time_us >> TICK_BITS);
		if (!op_record_is_open(op))
			add_tick(ticks, osd, op_record_end_us(op) >> TICK_BITS);
	}
}

/* The share of the ticks, from FROM_US on for LENGTH_US, in which OSD was seen running. */
static double running_share(const struct running_ticks *ticks, const struct osd_stats *osd,
			    uint64_t from_us, uint64_t length_us)
{
	uint64_t count = min_u64((length_us >> TICK_BITS) + 1, MAX_TICKS), running = 0;

	for (uint64_t i = 0; i < count; i++) {
		const struct hash_key key = key_of(osd, (from_us >> TICK_BITS) + i);

		running += bit_set_has(&ticks->newer, key) || bit_set_has(&ticks->older, key);
	}
	return (double)running / (double)count;
}

/* By PRIMARY's clock. An op that reads from shards sends its writes once it has their answers. */
static uint64_t sent_us_of(const struct op_record *primary, const struct op_record_peer *peer)
{
	uint64_t time_us = primary->time_us, reading_us = 0;

	for (enum stage stage = 0; stage < STAGE_STORE; stage++)
		time_us += duration_or_zero(primary->stages[stage]);
	for (size_t i = 0; !peer->reads && i < primary->peer_count; i++) {
		if (primary->peers[i].reads)
			reading_us =
				max_u64(reading_us, duration_or_zero(primary->peers[i].latency_us));
	}
	return time_us + reading_us;
}

void link_learn_clocks(struct osd_set_cell *link, const struct op_record *primary,
		       const struct op_record_peer *peer)
{
	int64_t remainder_us;

	if (link && primary->stages && peer_remainder(peer, &remainder_us) &&
	    remainder_us < MAX_CLOCK_TRIP_US)
		link->clock_ahead_us = peer->peer_op->time_us - sent_us_of(primary, peer);
}

/* Replicas are on different hosts, so they hardly pause together. */
static bool all_peers_were_late(const struct op_record *primary, uint64_t round_trip_us)
{
	size_t late = 0;

	for (size_t i = 0; i < primary->peer_count; i++) {
		if (primary->peers[i].osd == primary->osd)
			continue;
		if (duration_or_zero(peer_round_trip_us(primary, &primary->peers[i])) <
		    round_trip_us / 2)
			return false;
		late++;
	}
	return late > 1 && duration_or_zero(primary->stages[STAGE_PEER_WAIT]) > round_trip_us / 2;
}

/* Whether a busy primary fell silent for TRIP_US from SENT_US, while the replica went on working.
 */
static bool only_replica_ran(const struct running_ticks *ticks, const struct osd_set_cell *link,
			     uint64_t sent_us, uint64_t trip_us)
{
	const struct osd_stats *replica = link->osds[0], *primary = link->osds[1];
	uint64_t from_us = sent_us + CLOCK_MARGIN_US, length_us = trip_us - 2 * CLOCK_MARGIN_US;

	return trip_us > 2 * CLOCK_MARGIN_US &&
	       running_share(ticks, primary, sent_us - MIN_PAUSE_US, MIN_PAUSE_US) >= 0.5 &&
	       running_share(ticks, primary, from_us, length_us) == 0 &&
	       running_share(ticks, replica, from_us + link->clock_ahead_us, length_us) > 0;
}

bool primary_was_paused(const struct osd_latency_stats *stats, struct osd_set_cell *link,
			const struct op_record *primary, const struct op_record_peer *peer)
{
	const struct running_ticks *ticks = &stats->running;
	const struct op_record *answer = peer->peer_op;
	uint64_t trip_us = duration_or_zero(peer_round_trip_us(primary, peer)), sent_us;

	if (trip_us < MIN_PAUSE_US || !link || link->osd_count != 2 || !primary->stages)
		return false;
	/* A replica whose own messenger is slow also sends its answers late. */
	if (answer && (!answer->is_measured || answer->latency_us > trip_us / 2 ||
		       (answer->stages &&
			duration_or_zero(answer->stages[STAGE_DISPATCH]) >= SLOW_DISPATCH_US)))
		return false;
	sent_us = sent_us_of(primary, peer);
	if (sent_us < ticks->older_from_us ||
	    running_share(ticks, link->osds[1], sent_us + trip_us / 4, trip_us / 2) > 0)
		return false;
	if (only_replica_ran(ticks, link, sent_us, trip_us))
		return true;
	/* If the replica finished early, it was its answer that waited, and not the request. */
	if (answer)
		return op_record_end_us(answer) - link->clock_ahead_us < sent_us + trip_us / 2;
	if (all_peers_were_late(primary, trip_us))
		return true;
	/* Another peer's prompt answer speaks for the primary, unless one pause makes a suspect. */
	if (primary->peer_count == 1 || stall_level_of(trip_us) == STALL_LENGTH_COUNT)
		link->undecided_us += trip_us;
	return false;
}

const struct osd_stats *primary_that_may_have_paused(const struct osd_latency_stats *snapshot,
						     const struct osd_stats *suspect,
						     double lost_us)
{
	const struct osd_stats *primary = NULL;
	const struct osd_set_cell *link;
	double undecided_us = 0;

	for (size_t position = 0; (link = hash_map_next(&snapshot->set_cells, &position));) {
		if (!link->undecided_us || link->osds[0] != suspect)
			continue;
		if (primary && primary != link->osds[1])
			return NULL;
		primary = link->osds[1];
		undecided_us += (double)link->undecided_us;
	}
	return 2 * undecided_us >= lost_us ? primary : NULL;
}
