/* What --min-latency left out of a trace, when the trace was recorded or exported. */
#pragma once

#include "tracer/store/read/summary.h"

/* The kind of the metadata that says so. */
#define THRESHOLD_METADATA "threshold"

struct threshold {
	uint64_t min_latency_us; /* the highest of any trace; 0 if no trace has one */
	/* The highest of the traces that do not count all faster ops in summaries */
	uint64_t uncounted_below_us;
};

struct threshold threshold_of(const struct trace_summary *summary);
