/*
 * Background work, such as a scrub, and the ops that it overlapped. It is any span in an OSD's
 * process that belongs to no request. Only rows of one process are compared, so they share a clock.
 *
 * A long op is more likely than a short one to overlap something by chance. So latencies are
 * compared between the ops that began during the work and those that began at other times.
 */
#pragma once

#include "tracer/input/coverage.h"
#include "tracer/request/request.h"

#define OSD_KIND_COUNT 4 /* reads and writes, at primaries and then at replicas */

struct op_sum {
	uint64_t ops, latency_us;
};

/* The spans of one name in one process. */
struct work {
	struct work *next;
	const struct worker *worker;
	const struct value *name;
	uint64_t spans;
	uint64_t busy_us; /* in which at least one ran */
	uint64_t overlapped[OSD_KIND_COUNT];
	struct op_sum began[OSD_KIND_COUNT];
	bool is_uncertain; /* some ops were judged without spans that they may have overlapped */
	struct period *periods; /* in order, and apart */
	size_t period_count;
	uint64_t forgotten_until_us;
};

struct worker {
	const struct value *host, *cluster;
	uint32_t pid;
	int32_t osd;
	struct op_sum all[OSD_KIND_COUNT];
	uint64_t judged_until_us;
	struct work *works;
};

/* A zeroed struct is empty. */
struct background {
	struct hash_map workers;
	struct worker *recent[256]; /* by OSD */
	struct work **works;
	size_t work_count, period_count;
	bool is_full;
};

/* Takes the rows of spans, and passes over any other. */
void background_add_row(struct background *background, struct names *names, const struct row *row);
/* Once every span that began before its end has been added. Sets `beside` of its parts. */
void background_add_request(struct background *background, struct request *request);
void background_release(struct background *background);
