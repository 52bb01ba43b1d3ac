#include "tracer/report/rates.h"

#include "schema/base/scoped.h"

#define US_PER_S 1e6
#define MAX_PROCESSES 65536
/* A service that restarts may begin its next recording before it has closed the last. */
#define HANDOVER_US 1000000

static uint64_t start_of(const struct origins *origins, uint64_t recording)
{
	const struct coverage *known = origins->known_coverage;
	uint64_t from_us = UINT64_MAX;

	for (size_t i = 0; known && i < known->count; i++) {
		if (known->periods[i].recording == recording)
			from_us = min_u64(from_us, known->periods[i].period.from_us);
	}
	return from_us == UINT64_MAX ? origins->since_us : from_us;
}

static struct origin *find_origin(struct origins *origins, uint64_t recording,
				  const struct value *host)
{
	const struct hash_key key = { recording, name_serial(host), 0 };
	struct origin *origin = hash_map_get(&origins->by_key, key);
	uint16_t index = (uint16_t)origins->count;

	if (origin)
		return origin;
	if (origins->count == MAX_ORIGINS) {
		origins->is_unknown = true;
		return origins->items[0];
	}
	origin = NEW(struct origin);
	*origin = (struct origin){ recording,
				   host,
				   index,
				   .sharer = index,
				   .from_us = start_of(origins, recording),
				   .first_counted_us = UINT64_MAX };
	hash_map_put(&origins->by_key, key, origin);
	return *APPEND(origins->items, origins->count) = origin;
}

static struct origin *first_sharer(const struct origins *origins, struct origin *origin)
{
	while (origin->sharer != origin->index)
		origin = origins->items[origin->sharer];
	return origin;
}

static void note_process(struct origins *origins, struct origin *origin, uint32_t pid)
{
	const struct hash_key key = { name_serial(origin->host), pid, 0 };
	struct origin *other = hash_map_get(&origins->processes, key);

	if (!other && origins->processes.count < MAX_PROCESSES)
		hash_map_put(&origins->processes, key, origin);
	if (!other)
		return;
	origin = first_sharer(origins, origin);
	other = first_sharer(origins, other);
	origin->sharer = other->sharer = (uint16_t)min_u64(origin->index, other->index);
}

uint16_t origins_index_of(struct origins *origins, uint64_t recording, const struct value *host,
			  uint32_t pid)
{
	struct origin *origin = origins->latest;
	uint32_t *recent;

	if (!origin || origin->recording != recording || origin->host != host)
		origin = origins->latest = find_origin(origins, recording, host);
	recent = &origin->recent_pids[pid % ARRAY_SIZE(origin->recent_pids)];
	if (*recent != pid + 1)
		note_process(origins, origin, pid);
	*recent = pid + 1;
	return origin->index;
}

static bool is_of_origin(const struct covered_period *covered, const struct origin *origin)
{
	if (covered->recording != origin->recording)
		return false;
	return !covered->is_of_export || !value_present(&covered->host) ||
	       !name_compare(&covered->host, origin->host);
}

static struct period span_of(const struct origin *origin)
{
	struct period span = { UINT64_MAX, 0 };

	for (size_t i = 0; i < origin->period_count; i++) {
		span.from_us = min_u64(span.from_us, origin->periods[i].from_us);
		span.until_us = max_u64(span.until_us, origin->periods[i].until_us);
	}
	return span;
}

static void cover(struct origins *origins, struct origin *origin, const struct coverage *coverage)
{
	bool is_export = false;

	for (size_t i = 0; i < coverage->count; i++) {
		if (!is_of_origin(&coverage->periods[i], origin))
			continue;
		*APPEND(origin->periods, origin->period_count) = coverage->periods[i].period;
		is_export |= coverage->periods[i].is_of_export;
	}
	/* An export says only at its end what it covers, which from a pipe is too late. */
	if (is_export && !origin->from_us && origin->first_counted_us < span_of(origin).from_us)
		origins->is_unknown = true;
}

/* The origins come in the order of their first rows. ENDS_US has the end of each lane so far. */
static uint16_t choose_lane(struct origins *origins, struct origin *origin, const uint64_t *ends_us)
{
	const struct origin *sharer = first_sharer(origins, origin);
	uint64_t from_us = span_of(origin).from_us;

	if (sharer != origin)
		return sharer->lane;
	for (uint16_t lane = 0; lane < origin->index; lane++) {
		const struct origin *first = origins->items[lane];

		if (first->lane == lane && first->host == origin->host &&
		    ends_us[lane] - min_u64(ends_us[lane], HANDOVER_US) <= from_us &&
		    ends_us[lane] < span_of(origin).until_us)
			return lane;
	}
	return origin->index;
}

static int compare_lanes(const void *left, const void *right)
{
	const struct origin *a = *(const struct origin *const *)left;
	const struct origin *b = *(const struct origin *const *)right;

	return COMPARE(a->lane, b->lane) ?: COMPARE(a->index, b->index);
}

void origins_cover(struct origins *origins, const struct coverage *coverage)
{
	SCOPED_FREE uint64_t *ends_us = memory_alloc(origins->count + 1, sizeof(*ends_us));

	origins->is_unknown |= coverage->is_unknown;
	for (size_t i = 0; i < origins->count; i++) {
		struct origin *origin = origins->items[i];

		cover(origins, origin, coverage);
		origin->lane = choose_lane(origins, origin, ends_us);
		ends_us[origin->lane] = max_u64(ends_us[origin->lane], span_of(origin).until_us);
	}
	if (origins->count)
		qsort((void *)origins->items, origins->count, sizeof(*origins->items),
		      compare_lanes);
}

double origins_longest_s(const struct origins *origins)
{
	uint64_t longest_us = 0;

	for (size_t i = 0; i < origins->count; i++) {
		struct origin *origin = origins->items[i];

		longest_us = max_u64(longest_us, periods_union_us(origin->periods,
								  origin->period_count, ALL_TIME));
	}
	return (double)longest_us / US_PER_S;
}

void origins_release(struct origins *origins)
{
	for (size_t i = 0; i < origins->count; i++) {
		free(origins->items[i]->periods);
		free(origins->items[i]);
	}
	free((void *)origins->items);
	hash_map_release(&origins->by_key);
	hash_map_release(&origins->processes);
}

void origin_sums_grow(struct origin_sums *sums, size_t count)
{
	sums->by_origin = memory_resize(sums->by_origin, count, sizeof(*sums->by_origin));
	while (sums->count < count)
		sums->by_origin[sums->count++] = 0;
}

void origin_sums_merge(struct origin_sums *into, const struct origin_sums *from)
{
	for (size_t i = from->count; i--;)
		origin_sums_add(into, (uint16_t)i, from->by_origin[i]);
}

/* Adds the rate of the COUNT ORIGINS of one lane. False if they have an amount and no time. */
static bool add_lane_rate(const struct origin_sums *sums, struct origin *const *origins,
			  size_t count, struct period window, double *rate)
{
	SCOPED_FREE struct period *periods = NULL;
	size_t period_count = 0;
	uint64_t covered_us;
	double amount = 0;

	for (size_t i = 0; i < count; i++) {
		const struct origin *origin = origins[i];

		if (origin->index >= sums->count || sums->by_origin[origin->index] == 0)
			continue;
		amount += sums->by_origin[origin->index];
		for (size_t j = 0; j < origin->period_count; j++)
			*APPEND(periods, period_count) = origin->periods[j];
	}
	covered_us = periods_union_us(periods, period_count, window);
	if (covered_us)
		*rate += amount * US_PER_S / (double)covered_us;
	return covered_us || amount == 0;
}

struct value origin_sums_per_s(const struct origin_sums *sums, const struct origins *origins,
			       struct period window)
{
	struct origin *const *by_lane = origins->items;
	struct value rate = { .f = 0, .state = VALUE_KNOWN };

	if (origins->is_unknown)
		return UNKNOWN_VALUE;
	for (size_t first = 0, end = 0; first < origins->count; first = end) {
		while (end < origins->count && by_lane[end]->lane == by_lane[first]->lane)
			end++;
		if (!add_lane_rate(sums, by_lane + first, end - first, window, &rate.f))
			return UNKNOWN_VALUE;
	}
	return rate;
}

void origin_sums_release(struct origin_sums *sums)
{
	free(sums->by_origin);
}
