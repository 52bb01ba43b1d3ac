/*
 * Splits each request's latency into components, and adds each to the OSD that spent the time.
 *
 * Time never counts against an OSD that only waited for another. Where the traces cannot tell which
 * OSD spent it, it goes to the set of the OSDs that may have.
 */
#pragma once

#include "tracer/report/suspects/osd_latency_cells.h"
#include "tracer/summary/op_summary.h"

/* Call this once osd_load_add has had the request's ops. */
void osd_latency_stats_add_request(struct osd_latency_stats *stats, const struct request *request,
				   const struct op_record *head);
/* Call this once the load of every op that began in the summary's second has been added. */
void osd_latency_stats_add_summary(struct osd_latency_stats *stats, const struct op_record *example,
				   const struct op_summary *summary);

/*
 * Makes a copy of STATS with the corrections that depend on all the rows so far. The snapshot is
 * valid until STATS is reset. Free it with osd_latency_stats_reset.
 */
void osd_latency_stats_snapshot(struct osd_latency_stats *snapshot,
				const struct osd_latency_stats *stats,
				const struct origin_times *times);
