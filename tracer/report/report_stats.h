/*
 * The statistics of one set of ops, gathered in one pass and in bounded memory. It turns rows into
 * items, joins ops into requests, and gives each item to every section that counts its kind.
 */
#pragma once

#include "tracer/report/section.h"
#include "tracer/request/join.h"

struct report_stats {
	size_t top;
	struct rate_start rate_start; /* may be set before the first row */
	struct op_record_maker maker;
	struct origins origins;
	struct report_totals totals;
	void **by_section; /* each section's statistics, in the order of report_sections */
	struct join *join;
	struct row **delayed_summaries; /* all of one second */
	size_t delayed_count;
};

struct report_stats *report_stats_create(size_t top);
void report_stats_destroy(struct report_stats *stats);

/* ROW must not be a summary. */
void report_stats_add_row(struct report_stats *stats, const struct row *row);
void report_stats_add_summary(struct report_stats *stats, const struct op_summary *summary);
/* For ops that a filter refused. They count only as load on their OSDs. */
void report_stats_add_refused_row(struct report_stats *stats, const struct row *row);
void report_stats_add_refused_summary(struct report_stats *stats, const struct op_summary *summary);

/* These are as report_flush and report_reset. */
void report_stats_flush(struct report_stats *stats);
void report_stats_reset(struct report_stats *stats);
