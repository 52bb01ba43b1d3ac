/*
 * The time on links whose two ends cannot be joined op by op, as a threshold left the ops of one or
 * both ends in summaries. It is the time that the askers saw, less the time inside the OSD.
 *
 * The OSD may have had ops of others too, and nothing says which were whose. So the time inside is
 * taken to be the most that it can have been, and a link gets only time that it certainly took.
 */
#pragma once

#include "tracer/summary/tally.h"

struct op_class;

struct unjoined_link {
	const struct op_class *class;
	int32_t osd;
	int32_t primary;		  /* that asked it, or NO_OSD for clients */
	struct tally in_rows, summarized; /* as the askers saw them */
	struct tally inside;
	uint64_t max_inside_us;
};

/* The time between the two ends. LINK has ops at both. */
struct tally unjoined_link_time(const struct unjoined_link *link);
