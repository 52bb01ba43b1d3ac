/* Whether the traces of OSDs can show the work that a group of probes covers. */
#pragma once

#include "tracer/store/read/summary.h"

/* If traces differ, the one that comes last here counts. */
enum group_presence {
	GROUP_RECORDED,	   /* in each trace that has an OSD, if there is one */
	GROUP_OFF,	   /* --groups dropped it, or the recorder is older than it */
	GROUP_UNAVAILABLE, /* it was on, but a profile or the kernel could not provide it */
};

enum group_presence group_presence_in(const struct trace_summary *summary, const char *group);
