/*
 * Rates per second of recorded time.
 *
 * Hosts are recorded at different times and for different lengths of time, so amounts are summed
 * per origin: the recording and the host that a row comes from. Origins are then grouped in lanes.
 * A lane holds the recordings of one host that followed each other or had a process in common.
 * Simultaneous recordings of different processes are in different lanes. A rate is the sum, over
 * all lanes, of the lane's amount divided by the time that the lane's recordings cover.
 */
#pragma once

#include "schema/row/names.h"
#include "tracer/input/coverage.h"

#define MAX_ORIGINS 4096

/* The origins of the rows so far. A zeroed struct is empty. */
struct origins {
	struct hash_map by_key;
	struct hash_map by_process; /* the first origin in which each process was seen */
	struct origin **items;	    /* in the order of their first rows */
	size_t count;
	bool is_full;
};

/* The time from which rates are measured. Ops that began earlier are left out of rates. */
struct rate_start {
	const struct coverage *coverage; /* what is known before reading; may be NULL */
	uint64_t since_us;		 /* for a recording that `coverage` lacks */
};

/* Sets OP's `origin` and `counts_in_rates`. TIME_US is the time that is compared with START. */
void origins_assign(struct origins *origins, struct op_record *op, uint64_t recording,
		    uint64_t time_us, const struct rate_start *start);
void origins_release(struct origins *origins);

/* The time that each origin covers, for one snapshot. */
struct origin_times {
	struct origin_time *items; /* sorted by lane */
	size_t count;
	bool is_unknown; /* some origin's time is unknown, so all rates are unknown */
};

void origin_times_find(struct origin_times *times, const struct origins *origins,
		       const struct coverage *coverage);
/* The longest time that one origin covers, in seconds. */
double origin_times_longest_s(const struct origin_times *times);
void origin_times_release(struct origin_times *times);

/* An amount, such as ops or bytes. A zeroed struct is empty. */
struct origin_sums {
	double *by_origin;
	size_t count;
};

void origin_sums_add(struct origin_sums *sums, uint16_t origin, double amount);
/* A float, or unknown. Only the time within WINDOW counts. */
struct value origin_sums_per_s(const struct origin_sums *sums, const struct origin_times *times,
			       struct period window);
void origin_sums_release(struct origin_sums *sums);
