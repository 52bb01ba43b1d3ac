/*
 * The time on links whose ops cannot be joined one by one, because a threshold left the ops of one
 * or both ends in summaries. It is the time that the senders waited, minus the time inside the OSD.
 *
 * The OSD's summaries may include the ops of other senders. So the time inside is taken to be the
 * most that it can have been, and a link gets only the time that it certainly took.
 */
#pragma once

#include "tracer/report/suspects/osd_latency_cells.h"

struct unjoined_link {
	const struct op_class *class;
	int32_t osd;
	int32_t primary;				    /* the sender, or NO_OSD for clients */
	struct tally outside_in_rows, outside_in_summaries; /* how long the senders waited */
	struct tally inside;
	uint64_t max_inside_us;
};

/* NULL if CLASS is NULL, or the table is full. */
struct unjoined_link *unjoined_link_of(struct osd_latency_stats *stats,
				       const struct op_class *class, int32_t osd, int32_t primary);
/* Adds the time of each link of STATS to the cells of SNAPSHOT. */
void unjoined_links_add_to_cells(struct osd_latency_stats *snapshot,
				 const struct osd_latency_stats *stats);
