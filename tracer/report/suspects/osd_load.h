/* Counts the traffic and the time that ops bring to each OSD, as each side sees them. */
#pragma once

#include "tracer/report/suspects/osd_latency_cells.h"
#include "tracer/summary/op_summary.h"

/* An op with this much data is as much work as two ops without data. */
#define BYTES_PER_OP 65536

/*
 * Adds OP to the load on its OSDs. Ops must come in order of time, each before its request. If
 * SUMMARY is not NULL, this adds the summary's ops, and OP is an example of them. An op that a
 * filter refused is not SELECTED.
 */
void osd_load_add(struct osd_latency_stats *stats, const struct op_record *op,
		  const struct op_summary *summary, bool selected);
