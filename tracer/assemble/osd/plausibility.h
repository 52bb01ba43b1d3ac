/*
 * Whether what was read of a request can be true. A request has most things twice, as a member and
 * as an event, so a profile that reads either from the wrong place shows. No rule here rests on the
 * length of a stage, or fails for a request that was open while the clock was stepped.
 */
#pragma once

#include "tracer/assemble/osd/request.h"

enum misreading {
	MISREAD_NOTHING,
	MISREAD_STAMPS,
	MISREAD_EVENTS, /* the op tracker kept them, and they are not there */
	MISREAD_POINTS, /* its flags and its events contradict each other */
};

enum misreading plausibility_find_misreading(const struct wall_clock *clock,
					     const struct sighting *sighting);
