/* Where the ops of one kind spent their time in the OSD: all of them, and the slowest. */
#pragma once

#include "tracer/summary/op_summary.h"

struct stage_sums {
	uint64_t ops, latency_us;
	uint64_t stages_us[STAGE_COUNT];
};

/* A zeroed struct is empty. */
struct stage_shares {
	struct stage_sums *by_latency; /* in a histogram's buckets */
	size_t bucket_count;
	struct stage_sums summarized;
	uint64_t max_summarized_us;
};

/* PART is measured. */
void stage_shares_add(struct stage_shares *shares, const struct op_record *part);
void stage_shares_add_summary(struct stage_shares *shares, const struct op_summary *summary);
struct stage_sums stage_shares_of_all(const struct stage_shares *shares);
/*
 * The sums over the slowest PER_MILLE thousandths, and over any op that is within 2% of those.
 * *FROM_US is the least latency that an op needed for it. They are empty if a summary has such ops.
 */
struct stage_sums stage_shares_of_slowest(const struct stage_shares *shares, unsigned per_mille,
					  uint64_t *from_us);
/* The part of the latency that is in no known stage. */
uint64_t stage_sums_unknown_us(const struct stage_sums *sums);
void stage_shares_release(struct stage_shares *shares);
