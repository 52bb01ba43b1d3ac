/*
 * Tells when a long round trip to a replica is the primary's own fault. A primary that is stopped
 * leaves the answer unread, and then measures its own pause as the replica's delay.
 *
 * The evidence is that no op began or ended in the primary meanwhile. That is also so if all its
 * clients wait for a frozen replica, so the replica must be shown not to be the one that paused.
 */
#pragma once

#include "tracer/report/suspects/osd_latency_cells.h"
#include "tracer/summary/op_summary.h"

/* Notes that OSD was running when OP began and ended in it, or during SUMMARY if that is given. */
void osd_note_running(struct osd_latency_stats *stats, struct osd_stats *osd,
		      const struct op_record *op, const struct op_summary *summary);
/* If the round trip to PEER was short, LINK learns from it how the two hosts' clocks differ. */
void link_learn_clocks(struct osd_set_cell *link, const struct op_record *primary,
		       const struct op_record_peer *peer);
/*
 * LINK is the cell of the round trips from PRIMARY to PEER, or NULL. If either of the two may have
 * paused, this returns false, and notes the time in LINK.
 */
bool primary_was_paused(const struct osd_latency_stats *stats, struct osd_set_cell *link,
			const struct op_record *primary, const struct op_record_peer *peer);
/* The one primary whose own pauses could be most of the LOST_US that SUSPECT lost, or NULL. */
const struct osd_stats *primary_that_may_have_paused(const struct osd_latency_stats *snapshot,
						     const struct osd_stats *suspect,
						     double lost_us);
