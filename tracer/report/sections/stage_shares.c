#include "tracer/report/sections/stage_shares.h"

#include <stdlib.h>

#include "tracer/summary/histogram.h"

static void add_durations(uint64_t *restrict sums_us, const uint64_t *restrict stages)
{
#pragma GCC unroll 16
	for (size_t i = 0; i < STAGE_COUNT; i++)
		sums_us[i] += duration_or_zero(stages[i]);
}

void stage_shares_add(struct stage_shares *shares, const struct op_record *part)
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

void stage_shares_add_summary(struct stage_shares *shares, const struct op_summary *summary)
{
	shares->summarized.ops += summary->ops;
	shares->summarized.latency_us += summary->latency.sum_us;
	shares->max_summarized_us = max_u64(shares->max_summarized_us, summary->max_us);
	for (size_t i = 0; i < summary->time_count; i++) {
		struct summary_time time = op_summary_time(summary, i);

		if (time.measure == MEASURE_STAGE && stage_named(&time.name) < STAGE_COUNT)
			shares->summarized.stages_us[stage_named(&time.name)] += time.tally.sum_us;
	}
}

static void add_sums(struct stage_sums *total, const struct stage_sums *sums)
{
	total->ops += sums->ops;
	total->latency_us += sums->latency_us;
	for (size_t i = 0; i < STAGE_COUNT; i++)
		total->stages_us[i] += sums->stages_us[i];
}

struct stage_sums stage_shares_of_all(const struct stage_shares *shares)
{
	struct stage_sums total = shares->summarized;

	for (size_t i = 0; i < shares->bucket_count; i++)
		add_sums(&total, &shares->by_latency[i]);
	return total;
}

struct stage_sums stage_shares_of_slowest(const struct stage_shares *shares, unsigned per_mille,
					  uint64_t *from_us)
{
	uint64_t ops = stage_shares_of_all(shares).ops;
	size_t lowest =
		shares->summarized.ops ? histogram_bucket_of(shares->max_summarized_us) + 1 : 0;
	size_t bucket = shares->bucket_count;
	struct stage_sums total = { 0 };

	while (total.ops * 1000 < ops * per_mille) {
		if (bucket <= lowest)
			return (struct stage_sums){ 0 };
		add_sums(&total, &shares->by_latency[--bucket]);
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
