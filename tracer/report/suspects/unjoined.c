#include "tracer/report/suspects/unjoined.h"

/* What OUTSIDE took beyond the most that as many ops can have taken inside. */
static uint64_t least_time_us(const struct unjoined_link *link, const struct tally *outside)
{
	double mean_us, inside_us;

	if (!outside->count)
		return 0;
	mean_us = tally_highest_mean_us(&link->inside, outside->count);
	if (mean_us > (double)link->max_inside_us)
		mean_us = (double)link->max_inside_us;
	inside_us = mean_us * (double)outside->count;
	return inside_us < (double)outside->sum_us ? outside->sum_us - (uint64_t)inside_us : 0;
}

struct tally unjoined_link_time(const struct unjoined_link *link)
{
	const struct tally *inside = &link->inside;
	struct tally outside = link->in_rows, time = { 0 };
	uint32_t stalled = 0;
	double spread;

	tally_merge(&outside, &link->summarized);
	time.count = outside.count;
	time.sum_us = max_u64(least_time_us(link, &outside),
			      least_time_us(link, &link->in_rows) +
				      least_time_us(link, &link->summarized));
	spread = tally_spread(&outside) -
		 tally_spread(inside) * (double)outside.count / (double)inside->count;
	tally_set_spread(&time, spread > 0 ? spread : 0);
	for (size_t i = STALL_LENGTH_COUNT; i--;) {
		if (outside.stalled[i] > inside->stalled[i] + stalled)
			stalled = outside.stalled[i] - inside->stalled[i];
		time.stalled[i] = stalled;
	}
	return time;
}
