/*
 * Compares each OSD with its peers. For each class of ops and each component, it compares the time
 * that the OSD took with the time that the peers would have taken for the same ops.
 *
 * The peers are the OSDs of other hosts or, where those have too few such ops, all other OSDs.
 */
#pragma once

#include "schema/base/scoped.h"
#include "tracer/report/suspects/osd_latency_cells.h"

struct component_score {
	double count, peer_count;
	double observed_us, expected_us;
	double squares;
	double variance; /* of observed_us - expected_us */
	double stalled[STALL_LENGTH_COUNT], expected_stalled[STALL_LENGTH_COUNT];
};

struct osd_score {
	struct component_score components[COMPONENT_COUNT];
	/* The samples for which the peers had too few similar ops to compare. */
	struct component_score peerless[COMPONENT_PEER_LINK + 1];
	struct component_score total;	     /* counts ops, where the components count samples */
	uint64_t stalls[STALL_LENGTH_COUNT]; /* separate stalls, of reads and writes */
	double load; /* its traffic divided by a typical peer's; 0 if unknown */
};

enum direction {
	READS_AND_WRITES,
	READS,
	WRITES,
	DIRECTION_COUNT,
};

struct comparison;

/* HOSTS gives a number below HOST_COUNT for each OSD index. It and SNAPSHOT are borrowed. */
struct comparison *comparison_create(const struct osd_latency_stats *snapshot,
				     const uint32_t *hosts, size_t host_count);
void comparison_destroy(struct comparison *comparison);
DEFINE_SCOPED(comparison, comparison_destroy)

/* Fills SCORES, by OSD index. An OSD that could not be compared gets a count of 0. */
void comparison_score(struct comparison *comparison, enum direction direction,
		      struct osd_score *scores);
/* Leaves every sample that involves OSD out of later scores, since OSD explains those. */
void comparison_exclude(struct comparison *comparison, const struct osd_stats *osd);

static inline double score_excess_us(const struct component_score *score)
{
	return score->observed_us - score->expected_us;
}
