/*
 * Ranks the OSDs, and their hosts.
 *
 * The worst suspect is named first. All ops that it had a part in are then set aside and the rest
 * are compared again, so that an OSD that only shares PGs with a slow one is cleared.
 */
#pragma once

#include "tracer/report/suspects/osd_tree.h"
#include "tracer/report/suspects/verdict.h"

#define MAX_ALTERNATIVES 32 /* as many as an acting set that is compared */

struct ranked_osd {
	const struct osd_record *osd;
	const struct value *host; /* or NULL */
	struct cause_score total;
	enum direction direction; /* of the ops that `total` is of */
	double load;
	struct verdict verdict;
	/* OSDs that had a part in the same slow ops, so that the traces cannot tell them from it */
	int32_t alternatives[MAX_ALTERNATIVES];
	size_t alternative_count;
};

struct ranked_host {
	const struct value *name;
	size_t osds, suspects; /* that were compared */
	bool is_only;	       /* no OSD is elsewhere */
	struct cause_score total;
};

struct ranking {
	struct ranked_osd *osds; /* the suspects, then the others; the worst first */
	size_t osd_count, suspect_count;
	struct ranked_host *hosts;
	size_t host_count;
	struct names host_names;
	bool has_more_suspects; /* than it could set aside one by one */
};

/* An OSD's host is the one in TREE, if that is given and has it, or else the one in its rows. */
void ranking_make(struct ranking *ranking, const struct evidence *evidence,
		  const struct osd_tree *tree);
void ranking_release(struct ranking *ranking);

/* Whether the fault is more likely the host's than that of several OSDs. */
static inline bool host_is_suspect(const struct ranked_host *host)
{
	return !host->is_only && host->suspects >= 2 && 2 * host->suspects > host->osds;
}
