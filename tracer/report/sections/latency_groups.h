/* The latency and throughput of answered ops: for each side, by pool, op, OSD and size. */
#pragma once

#include "tracer/report/rates.h"
#include "tracer/summary/op_summary.h"
#include "tracer/summary/size_summary.h"

enum grouping {
	BY_NOTHING,
	BY_POOL,
	BY_OP,
	BY_OSD,
	BY_SIZE,
	GROUPING_COUNT,
};

/* A zeroed struct is empty. */
struct throughput {
	uint64_t bytes;
	struct origin_sums ops_by_origin, bytes_by_origin;
};

struct latency_group {
	enum side_id side;
	enum grouping by;
	const struct value *cluster; /* only for a pool or an OSD */
	struct value key;	     /* the pool, op, OSD or size band */
	struct histogram latency_us;
	struct throughput throughput;
};

/* A zeroed struct is empty. */
struct latency_groups {
	struct hash_map groups;
	struct hash_map mixes; /* ops of one pool, op and size, that are not yet in their groups */
	struct mix *recent_mixes[2 * SIDE_COUNT];	      /* by side, for reads and writes */
	struct latency_group *recent_osds[1024 * SIDE_COUNT]; /* by id and side */
	uint64_t first_us[SIDE_COUNT], last_us[SIDE_COUNT];
	bool is_full; /* so some groups are missing, though never the one of all ops */
};

#define LATENCY_GROUPS_BATCH 32

/* The PARTS are measured, and at most LATENCY_GROUPS_BATCH. */
void latency_groups_add(struct latency_groups *groups, const struct op_record *const *parts,
			size_t count);
/* PART is an example of SUMMARY's ops, and is measured. */
void latency_groups_add_summary(struct latency_groups *groups, const struct op_record *part,
				const struct op_summary *summary);
/* Rates are over the time in which SIDE had ops, even if a filter has left those out. */
void latency_groups_widen(struct latency_groups *groups, enum side_id side, uint64_t from_us,
			  uint64_t until_us);
void latency_groups_finish(struct latency_groups *groups);
/* All `groups.count` of them by side and grouping, OSDs with the highest p99 first. Free it. */
const struct latency_group **latency_groups_sorted(const struct latency_groups *groups);
void latency_groups_release(struct latency_groups *groups);
