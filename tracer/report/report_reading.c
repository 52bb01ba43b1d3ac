#include "tracer/report/report_reading.h"

static bool compares_others(const struct report_reading *reading)
{
	return reading->compared != reading->selected;
}

static bool add_row(void *context, const struct row *row, struct error *err)
{
	struct report_reading *reading = context;

	(void)err;
	report_stats_add(reading->selected, row);
	if (compares_others(reading))
		report_stats_add(reading->compared, row);
	return true;
}

/* A filter must not shorten the time that rates are over. ROW may be a summary's example. */
static void widen_rate_time(struct report_reading *reading, const struct row *row,
			    struct period period)
{
	if (table_is_op(row->table) && value_is_text(&row->values[COLUMN_STATE], STATE_DONE) &&
	    duration_known(duration_of(&row->values[COLUMN_LATENCY])))
		latency_groups_widen(&reading->selected->latency, row_side(row)->id, period.from_us,
				     period.until_us);
}

/* To look at one pool must not make an OSD that is busy with another seem slow. */
static void add_refused_row(void *context, const struct row *row)
{
	struct report_reading *reading = context;

	widen_rate_time(reading, row, period_of_row(row));
	if (compares_others(reading) && row_filter_accepts(&reading->any_outcome, row))
		report_stats_add(reading->compared, row);
	else if (row_filter_accepts(&reading->scope, row))
		report_stats_add_load(reading->compared, row);
}

static enum summary_match offer_summary(struct report_stats *stats, const struct row_filter *filter,
					const struct op_summary *summary)
{
	enum summary_match match = op_summary_match(summary, filter);

	if (match == SUMMARY_ACCEPTED)
		report_stats_add_summary(stats, summary);
	stats->has_uncounted |= match == SUMMARY_UNDECIDED;
	return match;
}

static bool add_summary(void *context, const struct op_summary *summary, struct error *err)
{
	struct report_reading *reading = context;
	const struct row example = op_summary_example(summary);

	(void)err;
	widen_rate_time(reading, &example,
			(struct period){ summary->first_start_us, summary->last_end_us });
	if (compares_others(reading))
		offer_summary(reading->selected, reading->filter, summary);
	if (offer_summary(reading->compared, &reading->any_outcome, summary) == SUMMARY_REFUSED &&
	    op_summary_match(summary, &reading->scope) == SUMMARY_ACCEPTED)
		report_stats_add_summary_load(reading->compared, summary);
	return true;
}

static enum op_detail detail_of(const struct report_stats *stats, const struct row_filter *filter,
				struct threshold threshold)
{
	/* The summary of a second that the range begins in is not even read. */
	if (stats->has_uncounted || threshold.uncounted_below_us > filter->min_latency_us ||
	    (threshold.min_latency_us > filter->min_latency_us && filter_splits_seconds(filter)))
		return DETAIL_SLOW_ONLY;
	return stats->summarized ? DETAIL_SUMMARIES : DETAIL_ROWS;
}

static void prepare(struct report_reading *reading, const struct row_filter *filter, size_t top,
		    bool has_heat)
{
	reading->filter = filter;
	reading->scope =
		(struct row_filter){ filter->since_us, filter->until_us, .tables = filter->tables,
				     .pids = filter->pids, .osds = filter->osds };
	reading->any_outcome = *filter;
	reading->any_outcome.min_latency_us = 0;
	reading->any_outcome.errors = reading->any_outcome.in_flight = false;
	reading->compared = reading->selected = report_stats_create(top, has_heat);
	if (filter->min_latency_us || filter->errors || filter->in_flight)
		reading->compared = report_stats_create(1, false);
}

/* For the ops that were not read: those beyond the range, and those that an export left out. */
static void widen_for_unread(struct report_reading *reading)
{
	struct period left_out =
		period_to_ends(coverage_left_out(reading->findings->summary),
			       reading->filter->since_us, reading->filter->until_us);

	for (enum side_id side = 0; left_out.until_us && side < SIDE_COUNT; side++)
		latency_groups_widen(&reading->selected->latency, side, left_out.from_us,
				     left_out.until_us);
}

static void conclude(struct report_reading *reading, const struct input *input,
		     const struct osd_tree *tree)
{
	const struct row_filter *filter = reading->filter;

	reading->findings = input_problems(input);
	reading->duplicates = input_duplicates(input);
	reading->threshold = threshold_of(reading->findings->summary);
	coverage_find(&reading->coverage, reading->findings->summary,
		      period_of_range(filter->since_us, filter->until_us));
	widen_for_unread(reading);
	report_stats_finish(reading->selected, &reading->coverage, tree);
	if (compares_others(reading))
		report_stats_finish(reading->compared, &reading->coverage, tree);
	reading->detail = detail_of(reading->selected, filter, reading->threshold);
	reading->can_compare = detail_of(reading->compared, &reading->any_outcome,
					 reading->threshold) != DETAIL_SLOW_ONLY &&
			       !problems_export_says(reading->findings, "by_outcome");
}

bool report_read(struct report_reading *reading, struct input *input,
		 const struct row_filter *filter, size_t top, bool has_heat,
		 const struct osd_tree *tree, struct error *err)
{
	const struct input_consumer consumer = { .sink = { add_row, reading },
						 .skip = add_refused_row,
						 .summary = add_summary,
						 .takes_events = true };
	RELEASED_BY(coverage_release) struct coverage known = { 0 };

	prepare(reading, filter, top, has_heat);
	coverage_find(&known, input_summary(input),
		      period_of_range(filter->since_us, filter->until_us));
	reading->selected->origins.since_us = filter->since_us;
	reading->selected->origins.known_coverage = &known;
	if (input_has_one_clock(input)) {
		join_expect_one_clock(reading->selected->join);
		join_expect_one_clock(reading->compared->join);
	}
	if (!input_read(input, &consumer, err))
		return false;
	conclude(reading, input, tree);
	return true;
}

void report_reading_release(struct report_reading *reading)
{
	if (compares_others(reading))
		report_stats_destroy(reading->compared);
	if (reading->selected)
		report_stats_destroy(reading->selected);
	coverage_release(&reading->coverage);
}
