/* Divides a request's time among its stages, by what it was doing after each mark. */
#pragma once

#include "schema/row/row.h"
#include "tracer/assemble/osd/store.h"
#include "tracer/assemble/osd/timeline.h"

/* The path that a request takes through the OSD, which decides what its marks mean. */
enum io_path {
	IO_PATH_WRITE, /* at its primary */
	IO_PATH_READ,  /* from the OSD's own store */
	IO_PATH_SHARDED_READ,
	IO_PATH_REPLICA_WRITE,
	IO_PATH_SHARD_WRITE,
	IO_PATH_SHARD_READ,
};

/* Times are monotonic, or 0 if they are not known. */
struct request_history {
	enum io_path path;
	uint64_t received_ns, throttled_ns, all_read_ns;
	struct request_timeline timeline;
	bool is_untimed;	 /* the marks are in order, but none has a time */
	bool has_unseen_shards;	 /* it waits for shards, but their marks are missing */
	bool has_untimed_answer; /* a shard answered at an unknown time */
	bool hides_shard_waits;	 /* osd.shards is unavailable, so any stage may hide a wait */
	bool copies;		 /* once started, it waits for an object from another OSD */
	bool expects_store_times;
	struct store_times store;
	uint64_t until_ns; /* the time of its last hit; the current time if it is open */
	bool is_open;
};

/* The earliest of the messenger's stamps. */
uint64_t history_start_ns(const struct request_history *history);

/* Sets the columns `stages`, `delays`, `stage` and `latency_us`. It may add to the timeline. */
void stages_fill(struct request_history *history, struct arena *arena, struct row *row);

/* The whole microseconds between two times; unknown if either is, or they are out of order. */
struct value span_us(uint64_t from_ns, uint64_t to_ns);
