/*
 * Amounts for each second that was recorded.
 *
 * Hosts are recorded at different times and for different lengths of time. So an amount is kept
 * apart by its origin: the recording and the host that its rows are from. Its rate is the sum, over
 * the lanes, of what came from one lane over the time that its recordings cover. A lane is those
 * recordings of one host that followed each other or had a process in common. Recordings of other
 * processes at the same time are another lane.
 */
#pragma once

#include "schema/row/names.h"
#include "tracer/input/coverage.h"

#define MAX_ORIGINS 4096

struct origin {
	uint64_t recording;
	const struct value *host; /* a name, or NULL */
	uint16_t index;
	uint16_t sharer; /* the lowest index of those with which it shares a process, or its own */
	uint32_t recent_pids[16]; /* that are in `processes` */
	uint64_t from_us;	  /* an op that began earlier counts in no rate */
	uint64_t first_counted_us;
	uint16_t lane;
	struct period *periods; /* from origins_cover on */
	size_t period_count;
};

/* A zeroed struct is empty. */
struct origins {
	struct hash_map by_key;
	struct hash_map processes; /* the first origin that had each */
	struct origin **items;	   /* by index; from origins_cover on, by lane */
	size_t count;
	struct origin *latest;
	/* Set these before the first row. The coverage is of the regular files, and may be NULL. */
	uint64_t since_us;
	const struct coverage *known_coverage;
	bool is_unknown; /* so no rate can be given */
};

/* A zeroed struct is empty. */
struct origin_sums {
	double *by_origin;
	size_t count;
};

uint16_t origins_index_of(struct origins *origins, uint64_t recording, const struct value *host,
			  uint32_t pid);

/* Whether an op that began at TIME_US counts in rates. One that only lasted into them does not. */
static inline bool origins_count_start(struct origins *origins, uint16_t index, uint64_t time_us)
{
	struct origin *origin = origins->items[index];

	if (time_us < origin->from_us)
		return false;
	origin->first_counted_us = min_u64(origin->first_counted_us, time_us);
	return true;
}

/* After the last row, and before any rate. */
void origins_cover(struct origins *origins, const struct coverage *coverage);
/* The longest time that one origin covers, in seconds. */
double origins_longest_s(const struct origins *origins);
void origins_release(struct origins *origins);

void origin_sums_grow(struct origin_sums *sums, size_t count);

static inline void origin_sums_add(struct origin_sums *sums, uint16_t origin, double amount)
{
	if (origin >= sums->count)
		origin_sums_grow(sums, origin + 1u);
	sums->by_origin[origin] += amount;
}

void origin_sums_merge(struct origin_sums *into, const struct origin_sums *from);
/* A float, or unknown. Only the time within WINDOW counts. */
struct value origin_sums_per_s(const struct origin_sums *sums, const struct origins *origins,
			       struct period window);
void origin_sums_release(struct origin_sums *sums);
