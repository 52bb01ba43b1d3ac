/* The count, sum and spread of some durations, and how many of them were long. */
#pragma once

#include "schema/base/macros.h"

/* A time of at least stall_lengths_us[i] may be a stall. */
#define STALL_LENGTH_COUNT 6
extern const uint64_t stall_lengths_us[STALL_LENGTH_COUNT];

/* A zeroed struct is empty. */
struct tally {
	uint64_t count, sum_us;
	double squares;
	uint32_t stalled[STALL_LENGTH_COUNT];
};

/* How many of the stall lengths TIME_US reaches. */
static inline size_t stall_level_of(uint64_t time_us)
{
	size_t level = 0;

	while (level < STALL_LENGTH_COUNT && time_us >= stall_lengths_us[level])
		level++;
	return level;
}

static inline void tally_add(struct tally *tally, uint64_t time_us)
{
	tally->count++;
	tally->sum_us += time_us;
	tally->squares += (double)time_us * (double)time_us;
	for (size_t level = stall_level_of(time_us); level--;)
		tally->stalled[level]++;
}

void tally_merge(struct tally *into, const struct tally *from);

/* These need a count above 0. The spread is the sum of the squared distances from the mean. */
double tally_mean_us(const struct tally *tally);
double tally_spread(const struct tally *tally);
double tally_deviation_us(const struct tally *tally);
/* Sets `squares` to what gives SPREAD with the present count and sum. */
void tally_set_spread(struct tally *tally, double spread);
/* An upper bound on the mean of any COUNT of the durations. */
double tally_highest_mean_us(const struct tally *tally, uint64_t count);
