/* Finds whether a suspect lost its time on the links to only some other OSDs. */
#pragma once

#include "tracer/report/suspects/verdict.h"

#define MAX_FAR_ENDS 8

/*
 * Fills IDS with those OSDs, the worst first, and returns their number. The links to the OSDs that
 * IS_SUSPECT marks, by index, are ignored.
 */
size_t far_ends_find(int32_t ids[MAX_FAR_ENDS], const struct osd_stats *suspect,
		     const struct verdict *verdict, const struct osd_latency_stats *snapshot,
		     const bool *is_suspect);
