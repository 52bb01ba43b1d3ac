#include "tracer/problems/threshold.h"

struct threshold threshold_of(const struct trace_summary *summary)
{
	struct threshold highest = { 0 };

	for (size_t i = 0; i < summary->segment_count; i++) {
		const struct trace_segment *segment = summary->segments[i];

		for (size_t j = 0; j < segment->metadata_count; j++) {
			const struct metadata *metadata = &segment->metadata[j];
			uint64_t latency_us =
				metadata_value(metadata, "min_latency_us", TYPE_UINT).u;

			if (strcmp(metadata->kind, THRESHOLD_METADATA) != 0)
				continue;
			highest.min_latency_us = max_u64(highest.min_latency_us, latency_us);
			if (!metadata_value(metadata, "summarized", TYPE_BOOL).u)
				highest.uncounted_below_us =
					max_u64(highest.uncounted_below_us, latency_us);
		}
	}
	return highest;
}
