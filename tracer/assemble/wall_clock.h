/*
 * Converts Ceph's timestamps, which give the time of day, to monotonic time. It keeps the recent
 * steps of the clock, so that a stamp from before a step still gives a correct duration.
 */
#pragma once

#include "schema/base/macros.h"

#define MAX_CLOCK_PERIODS 8

/* A zeroed struct converts nothing. */
struct wall_clock {
	/* Oldest first. Neighbouring periods overlap, as a step's exact time is not known. */
	struct clock_period {
		int64_t offset_ns;
		uint64_t from_ns, to_ns;
	} periods[MAX_CLOCK_PERIODS];
	size_t count;
	int64_t offset_ns; /* the current time of day minus the monotonic time */
};

/* The offset changed at some monotonic time between AFTER_NS and BEFORE_NS. */
void wall_clock_set(struct wall_clock *clock, int64_t offset_ns, uint64_t after_ns,
		    uint64_t before_ns);

/*
 * The monotonic time of STAMP_NS, which was taken between EARLIEST_NS and LATEST_NS. Returns 0 if
 * no time fits, or if several do because the clock was set back.
 */
uint64_t wall_clock_to_monotonic(const struct wall_clock *clock, uint64_t stamp_ns,
				 uint64_t earliest_ns, uint64_t latest_ns);
/* Whether STAMP_NS is at most BEFORE_NS before TIME_NS or AFTER_NS after, by any recent offset. */
bool wall_clock_is_near(const struct wall_clock *clock, uint64_t stamp_ns, uint64_t time_ns,
			uint64_t before_ns, uint64_t after_ns);
