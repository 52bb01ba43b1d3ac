/* How often each probe was hit, and how long each span took. */
#pragma once

#include "tracer/summary/op_summary.h"

struct probe_group {
	enum table_id table;
	const struct value *name;
	const struct value *op; /* NULL in the group of all rows of that name */
	uint64_t rows, failed, dropped, in_flight, unknown_end;
	uint64_t unknown_latency;    /* of those that are done */
	struct histogram latency_us; /* of the others that are */
	uint64_t slowest_at_us;
};

/* A zeroed struct is empty. */
struct probe_stats {
	struct hash_map groups;
	uint64_t rows;
	bool is_full;
};

/* ROW is of a probe or a span. */
void probe_stats_add(struct probe_stats *stats, struct names *names, const struct row *row);
/* SUMMARY is of spans. */
void probe_stats_add_summary(struct probe_stats *stats, struct names *names,
			     const struct op_summary *summary);
/* All `groups.count` of them by name, each whole before its ops. Free it. */
const struct probe_group **probe_stats_sorted(const struct probe_stats *stats);
void probe_stats_release(struct probe_stats *stats);
