/* The periods in which each host was being recorded, according to the files that were read. */
#pragma once

#include "tracer/request/op_record.h"
#include "tracer/store/codec/metadata_set.h"
#include "tracer/store/read/summary.h"

#define COVERED_METADATA "covered"
#define MAX_COVERED_PERIODS MAX_METADATA_PER_KIND

struct period {
	uint64_t from_us, until_us;
};

#define ALL_TIME ((struct period){ 0, UINT64_MAX })

struct covered_period {
	uint64_t recording;
	struct value host; /* may be unknown */
	bool is_of_export; /* an export may have rows of other hosts too */
	struct period period;
};

/* It points into the summary that it was made from. */
struct coverage {
	struct covered_period *periods; /* by host, and then by time */
	size_t count;
	struct covered_period *holes; /* between the periods of one host; `recording` is not set */
	size_t hole_count;
	bool has_overlap; /* two recordings may have watched one process */
	bool is_unknown;  /* an export could not say what it covers */
};

/* Only time within RANGE counts. */
void coverage_find(struct coverage *coverage, const struct trace_summary *summary,
		   struct period range);
void coverage_release(struct coverage *coverage);

/* The time within WINDOW that any of the PERIODS covers. It sorts them. */
uint64_t periods_union_us(struct period *periods, size_t count, struct period window);
/* The time within WINDOW in which any host was being recorded. */
uint64_t coverage_total_us(const struct coverage *coverage, struct period window);

/* The period of the ops that exports' filters left out. If there were none, it ends at 0. */
struct period coverage_left_out(const struct trace_summary *summary);

static inline struct period period_of_row(const struct row *row)
{
	uint64_t from_us = min_u64(row_time_us(row), LATEST_TIME_US);

	return (struct period){ from_us, from_us + duration_or_zero(duration_of(
							   &row->values[COLUMN_LATENCY])) };
}

/* The shortest period that holds both. An empty one ends at 0. */
static inline struct period period_around(struct period a, struct period b)
{
	if (!a.until_us || !b.until_us)
		return a.until_us ? a : b;
	return (struct period){ min_u64(a.from_us, b.from_us), max_u64(a.until_us, b.until_us) };
}

/* PERIOD, widened to include SINCE_US and UNTIL_US, each unless it is 0. */
static inline struct period period_to_ends(struct period period, uint64_t since_us,
					   uint64_t until_us)
{
	period = period_around(period, (struct period){ since_us, since_us });
	return period_around(period, (struct period){ until_us, until_us });
}

/* From SINCE_US to UNTIL_US, where 0 leaves the end open. */
static inline struct period period_of_range(uint64_t since_us, uint64_t until_us)
{
	return (struct period){ since_us, until_us ?: UINT64_MAX };
}
