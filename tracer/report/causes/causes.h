/* Gathers episodes into causes: one for each fault, with all the OSDs that have it. */
#pragma once

#include "tracer/report/causes/episodes.h"
#include "tracer/report/suspects/ranking.h"

#define MAX_CAUSES 1000

/* The segments that one process sent to one peer, and had to send again. */
struct cause_link {
	const struct subject *sender;
	struct lossy_link to;
};

struct cause {
	enum rule_id rule;
	const struct value *cluster;
	uint64_t from_s, until_s;
	double lost_us;
	/* The worst first. There may be none for `unknown`, if the ranking found the loss. */
	const struct episode **episodes;
	size_t episode_count;
	int32_t *osds; /* in ascending order */
	size_t osd_count;
	struct cause_link *links; /* for packet loss; the worst first */
	size_t link_count;
};

/* It points into the episodes that it was made from. */
struct causes {
	struct cause *items; /* the one that cost most first */
	size_t count;
	bool is_cut;
};

/*
 * EPISODES must be sorted. Each suspect of RANKING that no cause names gets the cause `unknown`,
 * for the whole of PERIOD unless an episode says when it lost its time.
 */
void causes_make(struct causes *causes, const struct episodes *episodes,
		 const struct ranking *ranking, struct period period);
void causes_release(struct causes *causes);

bool cause_has_osd(const struct cause *cause, const struct value *cluster, int32_t osd);

static inline bool link_is_to_osd(const struct lossy_link *link)
{
	return link->entity && value_is_text(link->entity, "osd") && link->id >= 0 &&
	       link->id < INT32_MAX;
}
