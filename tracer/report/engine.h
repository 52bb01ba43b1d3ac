/* All that a report needs to know of the rows, gathered in one pass and in bounded memory. */
#pragma once

#include "tracer/report/heat_map.h"
#include "tracer/report/sections/background.h"
#include "tracer/report/sections/busiest.h"
#include "tracer/report/sections/latency_groups.h"
#include "tracer/report/sections/longest.h"
#include "tracer/report/sections/network.h"
#include "tracer/report/sections/probe_stats.h"
#include "tracer/report/sections/stage_shares.h"
#include "tracer/report/suspects/ranking.h"
#include "tracer/request/join.h"

struct side_stats {
	uint64_t rows, by_state[OP_UNKNOWN_END + 1];
	uint64_t failed, resent, unknown_latency, unknown_result;
	uint64_t latency_us; /* of all rows, open ones too */
	struct heat_map heat;
	struct stage_shares stages[2]; /* of reads, and of writes */
	struct top_counts errors;      /* by result and op */
};

#define DIGEST_BATCH LATENCY_GROUPS_BATCH

struct report_stats {
	struct op_record_maker maker;
	/* Those that are not yet in the figures */
	struct op_record *parts[DIGEST_BATCH];
	struct request *requests[DIGEST_BATCH];
	size_t part_count, request_count;
	struct join *join;
	struct side_stats sides[SIDE_COUNT];
	struct busiest busiest[SIDE_COUNT];
	struct top_counts delays; /* by reason; `bytes` is the longest */
	struct latency_groups latency;
	struct network network;
	struct evidence evidence;
	struct probe_stats probes;
	struct background background;
	struct longest slowest, stuck;
	uint64_t stuck_count; /* requests that had been in flight for STUCK_US */
	uint64_t timer_rows;
	struct origins origins;
	/* Summaries of ops that a threshold left out */
	uint64_t summarized; /* ops and spans */
	bool has_uncounted;  /* the filters may accept some such ops, and nothing says how many */
	struct row **waiting_summaries; /* for the rest of their second */
	size_t waiting_count;
	uint64_t osd_exits, first_exit_us;
	const struct value *first_to_exit;
	uint64_t first_us, last_us; /* the first start and the last end */
	const struct value *cluster;
	bool has_several_clusters, has_heat;
	struct ranking ranking; /* once it is finished */
};

#define STUCK_US 1000000

/* It keeps the TOP slowest ops, and as many stuck ones. Heat maps need HAS_HEAT. */
struct report_stats *report_stats_create(size_t top, bool has_heat);
void report_stats_destroy(struct report_stats *stats);
DEFINE_SCOPED(report_stats, report_stats_destroy)

/* ROW is not a summary. */
void report_stats_add(struct report_stats *stats, const struct row *row);
void report_stats_add_summary(struct report_stats *stats, const struct op_summary *summary);
/* For ops that a filter has left out, and that still kept their OSDs busy. */
void report_stats_add_load(struct report_stats *stats, const struct row *row);
void report_stats_add_summary_load(struct report_stats *stats, const struct op_summary *summary);
/* TREE may be NULL. It is not used if the rows are of several clusters. */
void report_stats_finish(struct report_stats *stats, const struct coverage *coverage,
			 const struct osd_tree *tree);
