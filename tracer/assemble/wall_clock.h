/* The time of day, and its recent steps, so that stamps taken before a step still give durations.
 */
#pragma once

#include "schema/base/macros.h"

#define WALL_CLOCK_ERAS 8

/* A zeroed struct has no era, and converts nothing. */
struct wall_clock {
	/* Oldest first. Neighbours overlap by the time within which the step took place. */
	struct era {
		int64_t offset_ns;
		uint64_t from_ns, to_ns;
	} eras[WALL_CLOCK_ERAS];
	size_t count;
	int64_t offset_ns; /* the time of day less the monotonic time, now */
};

/* The offset changed at some monotonic time between AFTER_NS and BEFORE_NS. */
void wall_clock_set(struct wall_clock *clock, int64_t offset_ns, uint64_t after_ns,
		    uint64_t before_ns);

/*
 * The monotonic time at which a stamp was taken, which is known to be between the two times. 0 if
 * there is no such time or, after a step back, more than one.
 */
uint64_t wall_clock_to_monotonic(const struct wall_clock *clock, uint64_t stamp_ns,
				 uint64_t earliest_ns, uint64_t latest_ns);
/* Whether, by any recent offset, a stamp is at most so far before or after a monotonic time. */
bool wall_clock_is_near(const struct wall_clock *clock, uint64_t stamp_ns, uint64_t time_ns,
			uint64_t before_ns, uint64_t after_ns);
