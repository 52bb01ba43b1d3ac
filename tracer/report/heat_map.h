/* How many ops had each latency, over time, in fixed memory. A zeroed struct is empty. */
#pragma once

#include "schema/base/macros.h"

#define HEAT_COLUMNS 128
#define HEAT_ROWS 96 /* two for each power of two */

struct heat_map {
	/* Column i holds the ops that began in [first + i, first + i + 1) << width_bits µs. */
	uint64_t first;
	unsigned width_bits;
	size_t column_count;
	uint64_t ops[HEAT_COLUMNS][HEAT_ROWS];
};

/* LATENCY_US must be below 2^48. */
void heat_map_add(struct heat_map *map, uint64_t time_us, uint64_t latency_us);
/* Spreads OPS evenly over the columns from FIRST_US to LAST_US. */
void heat_map_spread(struct heat_map *map, uint64_t first_us, uint64_t last_us, uint64_t latency_us,
		     uint64_t ops);
size_t heat_row_of(uint64_t latency_us);
uint64_t heat_row_start_us(size_t row);
