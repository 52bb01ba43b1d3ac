/* Turns one OSD's score into a verdict. doc/dev/verdicts.md gives the rules in words. */
#pragma once

#include "tracer/report/suspects/comparison.h"

#define STAGE_NETWORK "network"

/* From the worst to the best. */
enum verdict_kind {
	VERDICT_SLOW,
	VERDICT_STALLS,
	VERDICT_BUSY,	   /* slower than its peers, but no more than its traffic accounts for */
	VERDICT_UNCERTAIN, /* slower than its peers, but a busy CPU can do that by chance */
	VERDICT_NORMAL,
	VERDICT_EXPLAINED, /* too few ops remain without those shared with suspects */
	VERDICT_NOT_COMPARED,
};

struct verdict {
	enum verdict_kind kind;
	int stall_length;  /* of the longest stalls that stand out, or -1 */
	uint64_t stalls;   /* of that length */
	const char *stage; /* the stage to blame; NULL if the OSD has no rows or is not slow */
	const char *store_stage;
	struct component_score in_stage;
};

struct verdict verdict_on(const struct osd_stats *osd, const struct osd_score *score,
			  size_t osd_count);

static inline bool verdict_is_suspect(const struct verdict *verdict)
{
	return verdict->kind <= VERDICT_STALLS;
}
