/* The output of `cephtrace info`. It shows metadata of any kind, without interpreting it. */
#pragma once

#include "schema/base/buffer.h"
#include "tracer/problems/problems.h"

#define COUNTED_STATE_COUNT 5

/* The last entry stands for any other state. */
extern const char *const counted_states[COUNTED_STATE_COUNT];

/* The ops of a trace, each counted once. */
struct row_counts {
	uint64_t rows;
	uint64_t summarized;			 /* ops and spans that are only in summaries */
	uint64_t host_samples, background_spans; /* not among the rows */
	uint64_t by_table[TABLE_COUNT];
	uint64_t by_state[COUNTED_STATE_COUNT];
	uint64_t first_us, last_us; /* the first and last op's start; 0 if there is none */
};

void info_append_text(struct buffer *out, const struct row_counts *counts,
		      const struct trace_problems *problems);
void info_append_json(struct buffer *out, const struct row_counts *counts,
		      const struct trace_problems *problems);
