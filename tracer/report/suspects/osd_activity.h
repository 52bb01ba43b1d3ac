/*
 * The seconds in which each OSD was being traced, and those in which it had a long write. They tell
 * whether an op that has no row from an OSD can be in one of that OSD's summaries.
 */
#pragma once

#include "tracer/report/suspects/osd_latency_cells.h"

/* Notes that OSD has a row or a summary of OP. LATENCY_US may be unknown. */
void osd_activity_add(struct osd_latency_stats *stats, const struct osd_stats *osd,
		      const struct op_record *op, uint64_t latency_us);
/* Whether OSD has a row or a summary from near the start or the end of PERIOD. OSD may be NULL. */
bool osd_was_traced(const struct osd_latency_stats *stats, const struct osd_stats *osd,
		    struct period period);
/* The stall_level_of the longest client write that began in OSD near TIME_US. */
size_t osd_longest_write_level(const struct osd_latency_stats *stats, const struct osd_stats *osd,
			       uint64_t time_us);
