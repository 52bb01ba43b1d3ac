/* What `cephtrace info` prints. Facts are shown whatever their kind, with no meaning given them. */
#pragma once

#include "schema/base/buffer.h"
#include "tracer/problems/problems.h"

#define CENSUS_STATES 5

/* The last stands for any other. */
extern const char *const census_states[CENSUS_STATES];

/* The ops of a trace, each counted once. */
struct census {
	uint64_t rows;
	uint64_t summarized; /* ops and spans that have no row */
	uint64_t by_table[TABLE_COUNT];
	uint64_t by_state[CENSUS_STATES];
	uint64_t first_us, last_us; /* of their starts; 0 if there is none */
};

void info_append_text(struct buffer *out, const struct census *census,
		      const struct trace_problems *problems);
void info_append_json(struct buffer *out, const struct census *census,
		      const struct trace_problems *problems);
