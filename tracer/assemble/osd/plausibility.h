/*
 * Whether what was read of a request can be true. A request has most things twice, as a member and
 * as an event, so a profile that reads either from the wrong place shows. No rule here rests on the
 * length of a stage, or fails for a request that was open while the clock was stepped.
 */
#pragma once

#include "tracer/assemble/osd/layout.h"
#include "tracer/assemble/wall_clock.h"

/* From the event `done` to our hit, even on a starved host. */
#define SLOWEST_END_NS 1000000000

/* One look at a request in the OSD's memory. */
struct sighting {
	uint32_t process;
	const struct osd_fields *fields;
	const struct osd_constants *constants;
	uint64_t time_ns;
	bool is_end;
};

enum misreading {
	MISREAD_NOTHING,
	MISREAD_STAMPS,
	MISREAD_EVENTS, /* the op tracker kept them, and they are not there */
	MISREAD_POINTS, /* its flags and its events contradict each other */
};

enum misreading plausibility_find_misreading(const struct wall_clock *clock,
					     const struct sighting *sighting);
