#include "tracer/report/rates.h"

#include "schema/base/scoped.h"

#define US_PER_S 1e6
#define MAX_PROCESSES 65536
/* A service that restarts may begin its next recording before it has closed the last one. */
#define RESTART_OVERLAP_US 1000000

struct origin {
	uint64_t recording;
	const struct value *host; /* an interned name, or NULL */
	uint16_t index;
	/* Origins with a process in common form a tree, whose root is the one that came first. */
	uint16_t parent;
	uint64_t from_us; /* ops that began earlier are left out of rates */
	uint64_t first_counted_us;
};

struct origin_time {
	uint16_t index;
	uint16_t lane; /* the index of the lane's first origin */
	struct period *periods;
	size_t period_count;
	struct period extent; /* from the first period's start to the last period's end */
	uint64_t lane_end_us; /* only in the first origin of a lane */
};

static uint64_t start_of(const struct rate_start *start, uint64_t recording)
{
	const struct coverage *known = start->coverage;
	uint64_t from_us = UINT64_MAX;

	for (size_t i = 0; known && i < known->count; i++) {
		if (known->periods[i].recording == recording)
			from_us = min_u64(from_us, known->periods[i].period.from_us);
	}
	return from_us == UINT64_MAX ? start->since_us : from_us;
}

static struct origin *find_origin(struct origins *origins, uint64_t recording,
				  const struct value *host, const struct rate_start *start)
{
	const struct hash_key key = { recording, name_serial(host), 0 };
	struct origin *origin = hash_map_get(&origins->by_key, key);
	uint16_t index = (uint16_t)origins->count;

	if (origin)
		return origin;
	if (origins->count == MAX_ORIGINS) {
		origins->is_full = true;
		return origins->items[0];
	}
	origin = NEW(struct origin);
	*origin = (struct origin){ recording,
				   host,
				   index,
				   .parent = index,
				   .from_us = start_of(start, recording),
				   .first_counted_us = UINT64_MAX };
	hash_map_put(&origins->by_key, key, origin);
	return *APPEND(origins->items, origins->count) = origin;
}

static struct origin *root_of(const struct origins *origins, struct origin *origin)
{
	while (origin->parent != origin->index)
		origin = origins->items[origin->parent];
	return origin;
}

static void add_process(struct origins *origins, struct origin *origin, uint32_t pid)
{
	const struct hash_key key = { name_serial(origin->host), pid, 0 };
	struct origin *other = hash_map_get(&origins->by_process, key);

	if (other) {
		origin = root_of(origins, origin);
		other = root_of(origins, other);
		origin->parent = other->parent = (uint16_t)min_u64(origin->index, other->index);
	} else if (origins->by_process.count < MAX_PROCESSES) {
		hash_map_put(&origins->by_process, key, origin);
	}
}

void origins_assign(struct origins *origins, struct op_record *op, uint64_t recording,
		    uint64_t time_us, const struct rate_start *start)
{
	struct origin *origin = find_origin(origins, recording, op->host, start);

	add_process(origins, origin, op->pid);
	op->origin = origin->index;
	op->counts_in_rates = time_us >= origin->from_us;
	if (op->counts_in_rates)
		origin->first_counted_us = min_u64(origin->first_counted_us, time_us);
}

void origins_release(struct origins *origins)
{
	for (size_t i = 0; i < origins->count; i++)
		free(origins->items[i]);
	free((void *)origins->items);
	hash_map_release(&origins->by_key);
	hash_map_release(&origins->by_process);
}

static bool is_of_origin(const struct covered_period *covered, const struct origin *origin)
{
	if (covered->recording != origin->recording)
		return false;
	return !covered->is_of_export || !value_present(&covered->host) ||
	       !name_compare(&covered->host, origin->host);
}

static void find_periods(struct origin_times *times, const struct origin *origin,
			 const struct coverage *coverage)
{
	struct origin_time *time = &times->items[origin->index];
	bool is_export = false;

	*time = (struct origin_time){ origin->index, .extent = { UINT64_MAX, 0 } };
	for (size_t i = 0; i < coverage->count; i++) {
		const struct covered_period *covered = &coverage->periods[i];

		if (!is_of_origin(covered, origin))
			continue;
		*APPEND(time->periods, time->period_count) = covered->period;
		time->extent.from_us = min_u64(time->extent.from_us, covered->period.from_us);
		time->extent.until_us = max_u64(time->extent.until_us, covered->period.until_us);
		is_export |= covered->is_of_export;
	}
	/*
	 * An export lists its covered periods only at its end. If it is read from a pipe, ops from
	 * before those periods may have been counted already.
	 */
	if (is_export && !origin->from_us && origin->first_counted_us < time->extent.from_us)
		times->is_unknown = true;
}

/* TIMES is still in the order of ORIGINS, and every earlier origin has its lane. */
static uint16_t choose_lane(const struct origin_times *times, const struct origins *origins,
			    struct origin *origin)
{
	const struct origin *root = root_of(origins, origin);
	struct period extent = times->items[origin->index].extent;

	if (root != origin)
		return times->items[root->index].lane;
	for (uint16_t lane = 0; lane < origin->index; lane++) {
		uint64_t end_us = times->items[lane].lane_end_us;

		if (times->items[lane].lane == lane && origins->items[lane]->host == origin->host &&
		    end_us - min_u64(end_us, RESTART_OVERLAP_US) <= extent.from_us &&
		    end_us < extent.until_us)
			return lane;
	}
	return origin->index;
}

static int compare_lanes(const void *left, const void *right)
{
	const struct origin_time *a = left, *b = right;

	return COMPARE(a->lane, b->lane) ?: COMPARE(a->index, b->index);
}

void origin_times_find(struct origin_times *times, const struct origins *origins,
		       const struct coverage *coverage)
{
	times->count = origins->count;
	times->items = memory_alloc(times->count, sizeof(*times->items));
	times->is_unknown = origins->is_full || coverage->is_unknown;
	for (size_t i = 0; i < times->count; i++) {
		struct origin_time *time = &times->items[i], *first;

		find_periods(times, origins->items[i], coverage);
		time->lane = choose_lane(times, origins, origins->items[i]);
		first = &times->items[time->lane];
		first->lane_end_us = max_u64(first->lane_end_us, time->extent.until_us);
	}
	qsort(times->items, times->count, sizeof(*times->items), compare_lanes);
}

double origin_times_longest_s(const struct origin_times *times)
{
	uint64_t longest_us = 0;

	for (size_t i = 0; i < times->count; i++) {
		const struct origin_time *time = &times->items[i];

		longest_us = max_u64(longest_us,
				     periods_union_us(time->periods, time->period_count, ALL_TIME));
	}
	return (double)longest_us / US_PER_S;
}

void origin_times_release(struct origin_times *times)
{
	for (size_t i = 0; i < times->count; i++)
		free(times->items[i].periods);
	free(times->items);
}

void origin_sums_add(struct origin_sums *sums, uint16_t origin, double amount)
{
	while (sums->count <= origin)
		*APPEND(sums->by_origin, sums->count) = 0;
	sums->by_origin[origin] += amount;
}

/*
 * Adds the rate of LANE, which has COUNT origins, to *RATE. Returns false if the lane has an amount
 * but covers no time.
 */
static bool add_lane_rate(const struct origin_sums *sums, const struct origin_time *lane,
			  size_t count, struct period window, double *rate)
{
	SCOPED_FREE struct period *periods = NULL;
	size_t period_count = 0;
	uint64_t covered_us;
	double amount = 0;

	for (const struct origin_time *time = lane; time < lane + count; time++) {
		if (time->index >= sums->count || sums->by_origin[time->index] == 0)
			continue;
		amount += sums->by_origin[time->index];
		for (size_t i = 0; i < time->period_count; i++)
			*APPEND(periods, period_count) = time->periods[i];
	}
	covered_us = periods_union_us(periods, period_count, window);
	if (covered_us)
		*rate += amount * US_PER_S / (double)covered_us;
	return covered_us || amount == 0;
}

struct value origin_sums_per_s(const struct origin_sums *sums, const struct origin_times *times,
			       struct period window)
{
	struct value rate = { .f = 0, .state = VALUE_KNOWN };

	if (times->is_unknown)
		return UNKNOWN_VALUE;
	for (size_t first = 0, end = 0; first < times->count; first = end) {
		while (end < times->count && times->items[end].lane == times->items[first].lane)
			end++;
		if (!add_lane_rate(sums, times->items + first, end - first, window, &rate.f))
			return UNKNOWN_VALUE;
	}
	return rate;
}

void origin_sums_release(struct origin_sums *sums)
{
	free(sums->by_origin);
}
