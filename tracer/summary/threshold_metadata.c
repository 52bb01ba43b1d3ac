#include "tracer/summary/threshold_metadata.h"

#include "tracer/store/read/findings.h"

void facts_set_threshold(struct trace_writer *writer, uint64_t min_latency_us, bool is_summarized)
{
	const struct fact_item items[] = {
		{ "min_latency_us", TYPE_UINT, value_uint(min_latency_us) },
		{ "summarized", TYPE_BOOL, value_uint(is_summarized) },
	};

	trace_writer_set_fact(writer,
			      &(struct fact){ THRESHOLD_FACT, NULL, items, ARRAY_SIZE(items) });
}
