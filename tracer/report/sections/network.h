/* The remainders of requests, and how many could not be worked out. A zeroed struct is empty. */
#pragma once

#include "tracer/request/request.h"
#include "tracer/summary/histogram.h"

enum leg {
	LEG_CLIENT_READ,
	LEG_CLIENT_WRITE,
	LEG_PEER_READ,
	LEG_PEER_WRITE,
	LEG_COUNT,
};

struct leg_times {
	struct histogram remainder_us; /* a negative one counts as 0 */
	uint64_t negative;
	uint64_t whole_us; /* the latencies or round trips that they are of */
};

struct network {
	struct leg_times legs[LEG_COUNT];
	uint64_t clients_alone; /* ops whose OSD has no row of them */
	uint64_t primaries_alone;
	uint64_t peers_alone;
};

void network_add(struct network *network, const struct request *request,
		 const struct op_record *head);
void network_release(struct network *network);
