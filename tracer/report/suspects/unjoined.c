#include "tracer/report/suspects/unjoined.h"

struct unjoined_link *unjoined_link_of(struct osd_latency_stats *stats,
				       const struct op_class *class, int32_t osd, int32_t primary)
{
	struct unjoined_link *link;
	struct hash_key key;

	if (!class)
		return NULL;
	key = (struct hash_key){ class->index, (uint64_t)osd, (uint64_t)primary };
	link = hash_map_get(&stats->unjoined_links, key);
	if (link)
		return link;
	link = cells_add_entry(stats, &stats->unjoined_links, MAX_SET_CELLS, key, sizeof(*link));
	if (link)
		*link = (struct unjoined_link){ class, osd, .primary = primary };
	return link;
}

/* OUTSIDE's total, minus the most that the same number of ops can have taken inside the OSD. */
static uint64_t min_link_time_us(const struct unjoined_link *link, const struct tally *outside)
{
	double mean_us, inside_us;

	if (!outside->count)
		return 0;
	mean_us = tally_highest_mean_us(&link->inside, outside->count);
	if (mean_us > (double)link->max_inside_us)
		mean_us = (double)link->max_inside_us;
	inside_us = mean_us * (double)outside->count;
	return inside_us < (double)outside->sum_us ? outside->sum_us - (uint64_t)inside_us : 0;
}

/* The time on LINK, which has ops at both ends. OUTSIDE is the total that the senders waited. */
static struct tally link_time(const struct unjoined_link *link, struct tally outside)
{
	const struct tally *inside = &link->inside;
	struct tally time = { .count = outside.count };
	uint32_t stalled = 0;
	double spread;

	time.sum_us = max_u64(min_link_time_us(link, &outside),
			      min_link_time_us(link, &link->outside_in_rows) +
				      min_link_time_us(link, &link->outside_in_summaries));
	spread = tally_spread(&outside) -
		 tally_spread(inside) * (double)outside.count / (double)inside->count;
	tally_set_spread(&time, spread > 0 ? spread : 0);
	for (size_t i = STALL_LENGTH_COUNT; i--;) {
		if (outside.stalled[i] > inside->stalled[i] + stalled)
			stalled = outside.stalled[i] - inside->stalled[i];
		time.stalled[i] = stalled;
	}
	return time;
}

/* If the OSD has no op of the link's class, nothing says where the time went. */
static void add_link(struct osd_latency_stats *snapshot, const struct unjoined_link *link)
{
	bool has_inside = link->inside.count;
	struct tally time = link->outside_in_rows;
	struct osd_set_cell *set;

	tally_merge(&time, &link->outside_in_summaries);
	if (!time.count)
		return;
	if (has_inside)
		time = link_time(link, time);
	if (has_inside && link->primary == NO_OSD) {
		struct osd_cell *cell = cells_of_osd(snapshot, link->class, link->osd);

		if (cell)
			tally_merge(&cell->tallies[COMPONENT_CLIENT_LINK], &time);
		return;
	}
	if (link->primary == NO_OSD)
		set = cells_of_client(snapshot, link->class, &link->osd, 1);
	else
		set = cells_of_link(snapshot, link->class,
				    has_inside ? COMPONENT_PEER_LINK : COMPONENT_ROUND_TRIP,
				    link->osd, link->primary);
	if (!set)
		return;
	tally_merge(&set->all, &time);
	tally_merge(&set->unexplained, &time);
}

void unjoined_links_add_to_cells(struct osd_latency_stats *snapshot,
				 const struct osd_latency_stats *stats)
{
	const struct unjoined_link *link;

	for (size_t position = 0; (link = hash_map_next(&stats->unjoined_links, &position));)
		add_link(snapshot, link);
}
