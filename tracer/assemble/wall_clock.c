#include "tracer/assemble/wall_clock.h"

#include <string.h>

/* Allows for the error in the offset, and for steps that are too small to detect. */
#define SLACK_NS 1000000

void wall_clock_set(struct wall_clock *clock, int64_t offset_ns, uint64_t after_ns,
		    uint64_t before_ns)
{
	if (clock->count)
		clock->periods[clock->count - 1].to_ns = before_ns;
	if (clock->count == MAX_CLOCK_PERIODS)
		memmove(clock->periods, clock->periods + 1,
			--clock->count * sizeof(*clock->periods));
	clock->periods[clock->count++] = (struct clock_period){ offset_ns, after_ns, INT64_MAX };
	clock->offset_ns = offset_ns;
}

uint64_t wall_clock_to_monotonic(const struct wall_clock *clock, uint64_t stamp_ns,
				 uint64_t earliest_ns, uint64_t latest_ns)
{
	uint64_t found_ns = 0;

	for (size_t i = 0; stamp_ns && i < clock->count; i++) {
		const struct clock_period *period = &clock->periods[i];
		uint64_t time_ns = stamp_ns - (uint64_t)period->offset_ns;

		if (time_ns < period->from_ns ||
		    time_ns > min_u64(period->to_ns, latest_ns + SLACK_NS) ||
		    time_ns + SLACK_NS < earliest_ns)
			continue;
		if (found_ns)
			return 0;
		found_ns = time_ns;
	}
	return found_ns;
}

bool wall_clock_is_near(const struct wall_clock *clock, uint64_t stamp_ns, uint64_t time_ns,
			uint64_t before_ns, uint64_t after_ns)
{
	for (size_t i = 0; i < clock->count; i++) {
		uint64_t expected_ns = time_ns + (uint64_t)clock->periods[i].offset_ns;

		if (stamp_ns < expected_ns ? expected_ns - stamp_ns <= before_ns
					   : stamp_ns - expected_ns <= after_ns)
			return true;
	}
	return false;
}
