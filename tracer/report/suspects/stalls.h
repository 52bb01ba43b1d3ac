/*
 * Counts each OSD's separate stalls. One stall holds up many ops at once, and must count as one.
 *
 * A stall is shared with another OSD if all its samples belong to sets that include that OSD. Once
 * that OSD is a suspect, the stall is set aside along with the suspect's ops.
 */
#pragma once

#include "tracer/report/suspects/osd_latency_cells.h"

/* Summaries come in a different order from requests, so their stalls are counted separately. */
enum stall_source {
	STALLS_IN_REQUESTS,
	STALLS_IN_SUMMARIES,
	STALL_SOURCE_COUNT,
};

struct stall_counts {
	uint32_t of[STALL_SOURCE_COUNT][STALL_LENGTH_COUNT];
};

struct stalled_op {
	enum stall_source source;
	struct period period; /* when it ran */
	uint64_t time_us;     /* the time that counts against the OSD */
};

void stalls_add_own(struct osd_latency_stats *stats, struct osd_stats *osd, struct stalled_op op);
/*
 * OP is SENDER's wait for OSD's answer. A client's write may have waited for the replicas instead,
 * but only for as long as the longest write that OSD had at that time.
 */
void stalls_add_wait(struct osd_latency_stats *stats, struct osd_stats *osd,
		     const struct op_record *sender, struct stalled_op op);
/* Adds OP to each of CELL's candidates. */
void stalls_add_to_set(struct osd_latency_stats *stats, const struct osd_set_cell *cell,
		       struct stalled_op op);
/* Copies the stalls of STATS to SNAPSHOT, which has its OSDs, and ends those still under way. */
void stalls_snapshot(struct osd_latency_stats *snapshot, const struct osd_latency_stats *stats);

/* Fills SET_ASIDE with the stalls that each OSD shares with a suspect. Both are by OSD index. */
void stalls_set_aside(const struct osd_latency_stats *snapshot, const bool *is_suspect,
		      struct stall_counts *set_aside);
/* How many stalls of this LENGTH the OSD has, besides those in SET_ASIDE. */
uint64_t stalls_left(const struct osd_stats *osd, const struct stall_counts *set_aside,
		     size_t length);
