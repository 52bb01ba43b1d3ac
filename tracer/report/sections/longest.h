/* Keeps the requests whose heads have the highest latency or age. */
#pragma once

#include "tracer/request/request.h"

struct longest {
	size_t most;		   /* set it first; the rest starts zeroed */
	struct request **requests; /* the longest first */
	size_t count;
	uint64_t least_us; /* that one must exceed, once there are `most` */
};

/* Takes over REQUEST, whose head is HEAD. An unknown latency counts as none. */
void longest_offer(struct longest *longest, struct request *request, const struct op_record *head);
void longest_release(struct longest *longest);
