/* Writes the metadata that says that a trace has a threshold. problems/threshold.c reads it. */
#pragma once

#include "tracer/store/write/writer.h"

/* IS_SUMMARIZED says that each faster op is in a summary. */
void metadata_set_threshold(struct trace_writer *writer, uint64_t min_latency_us,
			    bool is_summarized);
