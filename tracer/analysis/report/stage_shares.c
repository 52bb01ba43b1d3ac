#include "tracer/analysis/report/stage_shares.h"

#include <stdlib.h>

#include "tracer/analysis/histogram.h"

static void add_durations(uint64_t *restrict sums_us, const uint64_t *restrict stages)
{
#pragma GCC unroll 16
	for (size_t i = 0; i < STAGE_COUNT; i++)
		sums_us[i] += duration_or_zero(stages[i]);
}

void stage_shares_add(struct stage_shares *shares, const struct part *part)
{
	size_t bucket = histogram_bucket_of(part->latency_us);
	struct stage_sums *sums;

	while (shares->bucket_count <= bucket)
		APPEND(shares->by_latency, shares->bucket_count)->ops = 0;
	sums = &shares->by_latency[bucket];
	sums->ops++;
	sums->latency_us += part->latency_us;
	if (part->stages)
		add_durations(sums->stages_us, part->stages);
}

struct stage_sums stage_shares_of_slowest(const struct stage_shares *shares, unsigned per_mille,
					  uint64_t *from_us)
{
	struct stage_sums total = { 0 };
	size_t bucket = shares->bucket_count;
	uint64_t ops = 0;

	for (size_t i = 0; i < shares->bucket_count; i++)
		ops += shares->by_latency[i].ops;
	while (total.ops * 1000 < ops * per_mille) {
		const struct stage_sums *sums = &shares->by_latency[--bucket];

		total.ops += sums->ops;
		total.latency_us += sums->latency_us;
		for (size_t i = 0; i < STAGE_COUNT; i++)
			total.stages_us[i] += sums->stages_us[i];
	}
	*from_us = histogram_bucket_start(bucket);
	return total;
}

uint64_t stage_sums_unknown_us(const struct stage_sums *sums)
{
	uint64_t left_us = sums->latency_us;

	for (size_t i = 0; i < MAIN_STAGE_COUNT; i++)
		left_us -= min_u64(left_us, sums->stages_us[i]);
	return left_us;
}

void stage_shares_release(struct stage_shares *shares)
{
	free(shares->by_latency);
}
