/* Reads the traces of a report, and works out which of its figures they can give. */
#pragma once

#include "tracer/input/input.h"
#include "tracer/report/engine.h"

/* What the traces say of the ops that the filters select. */
enum op_detail {
	DETAIL_ROWS,	  /* each op has a row */
	DETAIL_SUMMARIES, /* the fast ones are counted in summaries */
	DETAIL_SLOW_ONLY, /* an unknown number of fast ones is missing */
};

struct report_reading {
	const struct row_filter *filter;
	struct report_stats *selected;
	/*
	 * An OSD is judged by all its ops, fast and slow, done and failed. So if the filter selects
	 * by outcome, this has the ops that pass its other conditions. Otherwise it is `selected`.
	 */
	struct report_stats *compared;
	struct row_filter any_outcome;
	struct row_filter scope; /* those of the filters that choose times and points of view */

	/* Once it has been read */
	const struct trace_problems *findings;
	struct coverage coverage;
	struct threshold threshold;
	struct duplicate_totals duplicates;
	enum op_detail detail;
	bool can_compare;
};

/* READING is zeroed, and must be released whatever the result. TREE may be NULL. */
bool report_read(struct report_reading *reading, struct input *input,
		 const struct row_filter *filter, size_t top, bool has_heat,
		 const struct osd_tree *tree, struct error *err);
void report_reading_release(struct report_reading *reading);
