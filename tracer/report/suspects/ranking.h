/*
 * Ranks the OSDs, and their hosts.
 *
 * The worst suspect is named first. All ops that it took part in are then set aside and the rest
 * are compared again, so that an OSD that only shares PGs with a slow one is cleared.
 */
#pragma once

#include "tracer/report/suspects/far_ends.h"
#include "tracer/report/suspects/osd_latency_stats.h"
#include "tracer/report/suspects/osd_tree.h"
#include "tracer/report/suspects/verdict.h"

#define MAX_ALTERNATIVES MAX_OSDS_IN_SET

struct ranked_osd {
	const struct osd_stats *osd;
	const struct value *host; /* or NULL */
	struct component_score total;
	enum direction direction; /* the ops that `total` covers */
	double load;
	struct verdict verdict;
	/* OSDs that took part in the same slow ops, so that any of them may be the slow one */
	int32_t alternatives[MAX_ALTERNATIVES];
	size_t alternative_count;
	/* Such as "hdd", "ssd" or "hdd+ssd", which has its DB on an SSD. NULL if it is unknown. */
	const struct value *device_class;
	/* If it lost its time on the links to only some of its peers: their ids, the worst first */
	int32_t far_ends[MAX_FAR_ENDS];
	size_t far_end_count;
};

struct ranked_host {
	const struct value *name;
	size_t osds, suspects; /* only OSDs that were compared count */
	bool is_only;	       /* all OSDs are on this host */
	struct component_score total;
};

struct ranking {
	struct ranked_osd *osds; /* the suspects, then the others; the worst first */
	size_t osd_count, suspect_count;
	struct ranked_host *hosts;
	size_t host_count;
	bool has_more_suspects;		/* too many suspects to exclude one at a time */
	struct osd_latency_stats stats; /* the snapshot that was ranked */
	struct names host_names, class_names;
};

/*
 * Ranks a snapshot of STATS, so more ops can be added and ranked again. Release the ranking before
 * STATS is reset. An OSD's host and device class come from TREE, which may be NULL, or else from
 * the OSD's rows.
 */
void ranking_make(struct ranking *ranking, const struct osd_latency_stats *stats,
		  const struct origin_times *times, const struct osd_tree *tree);
void ranking_release(struct ranking *ranking);

/* Whether the fault is more likely the host's than that of several OSDs. */
static inline bool host_is_suspect(const struct ranked_host *host)
{
	return !host->is_only && host->suspects >= 2 && 2 * host->suspects > host->osds;
}
