/* Divides a request's time among its stages, by what it was doing after each mark. */
#pragma once

#include "schema/row/row.h"
#include "tracer/assemble/osd/store.h"
#include "tracer/assemble/osd/timeline.h"

/* What the marks are those of. */
enum course {
	COURSE_WRITE, /* at its primary */
	COURSE_READ,  /* from the OSD's own store */
	COURSE_SHARDED_READ,
	COURSE_REPLICA_WRITE,
	COURSE_SHARD_WRITE,
	COURSE_SHARD_READ,
};

/* Times are monotonic, or 0 if they are not known. */
struct history {
	enum course course;
	uint64_t received_ns, throttled_ns, all_read_ns;
	struct timeline timeline;
	bool is_untimed;	 /* the marks are in order, but none has a time */
	bool has_unseen_shards;	 /* it waits for them, but their marks are missing */
	bool has_untimed_answer; /* of a shard */
	bool hides_shard_waits;	 /* in whatever stage, as its OSD has no probe for them */
	bool copies;		 /* once started, it waits for an object from another OSD */
	bool expects_store_times;
	struct store_times store;
	uint64_t until_ns; /* its end, if no mark says so; for an open request, the present */
	bool is_open;
};

/* The earliest of the messenger's stamps. */
uint64_t history_start_ns(const struct history *history);

/* Sets the columns `stages`, `delays`, `stage` and `latency_us`. It may add to the timeline. */
void stages_fill(struct history *history, struct arena *space, struct row *row);

/* The whole microseconds between two times; unknown if either is, or they are out of order. */
struct value span_us(uint64_t from_ns, uint64_t to_ns);
