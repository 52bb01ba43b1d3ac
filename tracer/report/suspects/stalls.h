/*
 * Counts each OSD's separate stalls: one stall holds up many ops at once, and must not count as
 * many.
 *
 * A stall is shared with another OSD if all its time is in sets that have that OSD too. It is then
 * set aside with that OSD's ops, once that is a suspect.
 */
#pragma once

#include "tracer/report/suspects/osd_latency_stats.h"

/* Summaries come in another order than requests do, so the two are counted apart. */
enum stall_source {
	STALLS_IN_REQUESTS,
	STALLS_IN_SUMMARIES,
	STALL_SOURCE_COUNT,
};

struct stall_counts {
	uint32_t of[STALL_SOURCE_COUNT][STALL_LENGTH_COUNT];
};

/* The stalls of one OSD that it shares with one set of others. OSDs are given by their indexes. */
struct shared_stalls {
	struct stall_counts counts;
	uint16_t osd, sharer_count;
	uint16_t sharers[];
};

struct stalled_op {
	enum stall_source source;
	struct period period; /* when it ran */
	uint64_t time_us;     /* that counts against the OSD */
};

void stalls_note_own(struct evidence *evidence, struct osd_record *osd, struct stalled_op op);
/*
 * For the time until OSD answered ASKER. A client's write may have waited for its other copies, but
 * only for as long as OSD held any write then.
 */
void stalls_note_asked(struct evidence *evidence, struct osd_record *osd,
		       const struct op_record *asker, struct stalled_op op);
/* Notes it for each OSD that CELL accuses. CELL may be NULL. */
void stalls_note_for_set(struct evidence *evidence, const struct set_cell *cell,
			 struct stalled_op op);
/* After the last op. */
void stalls_finish(struct evidence *evidence, struct osd_record *osd);

/* Fills SET_ASIDE with the stalls that each OSD shares with any suspect. Both are by index. */
void stalls_set_aside(const struct evidence *evidence, const bool *is_suspect,
		      struct stall_counts *set_aside);
/* How many of this LENGTH it has besides those. */
uint64_t stalls_left(const struct osd_record *osd, const struct stall_counts *set_aside,
		     size_t length);
