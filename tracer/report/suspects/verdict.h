/* What one OSD's score comes to. doc/dev/verdicts.md gives the rules in words. */
#pragma once

#include "tracer/report/suspects/comparison.h"

#define STAGE_NETWORK "network"

/* From the worst to the best. */
enum verdict_kind {
	VERDICT_SLOW,
	VERDICT_STALLS,
	VERDICT_BUSY,	   /* slower than its peers, but no more than its traffic accounts for */
	VERDICT_UNCERTAIN, /* slower than its peers, but a busy CPU can cause that by chance */
	VERDICT_NORMAL,
	VERDICT_EXPLAINED, /* too little is left to compare without the ops that it shares with
			      suspects */
	VERDICT_NOT_COMPARED,
};

struct verdict {
	enum verdict_kind kind;
	int stall_length;  /* of the longest stalls that stand out, or -1 */
	uint64_t stalls;   /* of that length */
	const char *stage; /* to blame; NULL if the OSD has no rows, or nothing is to blame */
	const char *store_stage;
	struct cause_score in_stage;
};

struct verdict verdict_on(const struct osd_record *osd, const struct score *score,
			  size_t osd_count);

static inline bool verdict_accuses(const struct verdict *verdict)
{
	return verdict->kind <= VERDICT_STALLS;
}
