#include "tracer/summary/threshold_metadata.h"

#include "tracer/problems/threshold.h"

void metadata_set_threshold(struct trace_writer *writer, uint64_t min_latency_us,
			    bool is_summarized)
{
	const struct metadata_item items[] = {
		{ "min_latency_us", TYPE_UINT, value_uint(min_latency_us) },
		{ "summarized", TYPE_BOOL, value_uint(is_summarized) },
	};

	trace_writer_set_metadata(
		writer, &(struct metadata){ THRESHOLD_METADATA, NULL, items, ARRAY_SIZE(items) });
}
