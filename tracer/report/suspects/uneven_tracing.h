/*
 * Keeps an OSD from being blamed only because it was traced less well than its peers:
 *
 * - An OSD whose process failed a self-check is distrusted. The times that it measured are dropped,
 *   and the times that others measured for it stay.
 * - If only some OSDs have BlueStore's stages, all OSDs' writes are compared without those stages.
 *
 * Any later row can reveal either case, so the corrections are made to a snapshot.
 */
#pragma once

#include "tracer/report/suspects/osd_latency_cells.h"

/* Notes that OSD runs in the process that OP was recorded in. */
void uneven_tracing_add_process(struct osd_latency_stats *stats, const struct osd_stats *osd,
				const struct op_record *op);
/* The process failed a self-check. HOST is an interned name, and PID is 0 if it is unknown. */
void uneven_tracing_distrust(struct osd_latency_stats *stats, const struct value *host,
			     uint32_t pid);
/* SNAPSHOT has copies of the OSDs and the cells of STATS. */
void uneven_tracing_correct(struct osd_latency_stats *snapshot,
			    const struct osd_latency_stats *stats);
