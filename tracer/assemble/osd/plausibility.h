/*
 * Checks that the values read from a request are consistent. A request stores most things twice, as
 * a member and as an event, so a wrong offset in the profile makes the two disagree. No rule
 * depends on the length of a stage, or fails because the clock was stepped.
 */
#pragma once

#include "tracer/assemble/osd/layout.h"
#include "tracer/assemble/wall_clock.h"

/* The longest time from the event `done` to the hit of osd.done, even on a starved host. */
#define MAX_DONE_TO_HIT_NS 1000000000

/* The fields of a request at one moment, from a hit of osd.done or from a remote read. */
struct request_snapshot {
	uint32_t process;
	const struct osd_fields *fields;
	const struct osd_constants *constants;
	uint64_t time_ns;
	bool is_end;
};

enum misreading {
	MISREAD_NOTHING,
	MISREAD_STAMPS,
	MISREAD_EVENTS, /* the op tracker is on, but events are missing */
	MISREAD_POINTS, /* its flag points and its events contradict each other */
};

enum misreading plausibility_find_misreading(const struct wall_clock *clock,
					     const struct request_snapshot *snapshot);
