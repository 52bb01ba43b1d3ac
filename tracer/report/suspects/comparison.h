/*
 * Compares each OSD with its peers: class by class and cause by cause, the time that it took with
 * the time that they would have taken for the same ops.
 *
 * Its peers are the OSDs of other hosts or, where those have too few such ops, all other OSDs.
 */
#pragma once

#include "tracer/report/suspects/osd_latency_stats.h"

struct cause_score {
	double count, peer_count;
	double observed_us, expected_us;
	double squares;
	double variance; /* of the difference between those two */
	double stalled[STALL_LENGTH_COUNT], expected_stalled[STALL_LENGTH_COUNT];
};

struct score {
	struct cause_score causes[CAUSE_COUNT];
	struct cause_score peerless[CAUSE_PEER_LINK + 1]; /* what no peer has the like of */
	struct cause_score total;			  /* its counts are of ops */
	uint64_t stalls[STALL_LENGTH_COUNT];		  /* separate ones, in either direction */
	double load; /* its traffic over a typical peer's; 0 if unknown */
};

enum direction {
	READS_AND_WRITES,
	READS,
	WRITES,
	DIRECTION_COUNT,
};

struct comparison;

/* HOSTS has a number below HOST_COUNT for each OSD's index, and is borrowed, as EVIDENCE is. */
struct comparison *comparison_create(const struct evidence *evidence, const uint32_t *hosts,
				     size_t host_count);
void comparison_destroy(struct comparison *comparison);
DEFINE_SCOPED(comparison, comparison_destroy)

/* Fills the score of each OSD's index. One that could not be compared has no count. */
void comparison_score(struct comparison *comparison, enum direction direction,
		      struct score *scores);
/* Leaves out of later scores all that OSD had a part in, as it is to blame for that. */
void comparison_exclude(struct comparison *comparison, const struct osd_record *osd);

static inline double score_excess_us(const struct cause_score *score)
{
	return score->observed_us - score->expected_us;
}
