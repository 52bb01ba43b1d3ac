#include "tracer/report/report.h"

#include "tracer/report/report_stats.h"
#include "tracer/report/section_table.h"

struct report {
	struct report_settings settings;
	/* See struct report_snapshot. The two are the same unless the filter selects by outcome. */
	struct report_stats *selected, *compared;
	struct row_filter compared_filter;
	/*
	 * Only the conditions on time, type, process and OSD. Other ops that pass them count as
	 * load, so that an OSD that is busy with another pool does not look slow in a report on one
	 * pool.
	 */
	struct row_filter load_filter;
};

static bool has_two_op_sets(const struct report *report)
{
	return report->compared != report->selected;
}

struct report *report_create(const struct report_settings *settings)
{
	struct report *report = NEW(struct report);
	const struct row_filter *filter = settings->filter;

	report->settings = *settings;
	report->load_filter =
		(struct row_filter){ filter->since_us, filter->until_us, .tables = filter->tables,
				     .pids = filter->pids, .osds = filter->osds };
	report->compared_filter = *filter;
	report->compared_filter.min_latency_us = 0;
	report->compared_filter.errors = report->compared_filter.in_flight = false;
	report->compared = report->selected = report_stats_create(settings->top);
	report->selected->rate_start.since_us = filter->since_us;
	if (filter->min_latency_us || filter->errors || filter->in_flight)
		report->compared = report_stats_create(1);
	return report;
}

void report_destroy(struct report *report)
{
	if (has_two_op_sets(report))
		report_stats_destroy(report->compared);
	report_stats_destroy(report->selected);
	free(report);
}

void report_add_row(struct report *report, const struct row *row)
{
	report_stats_add_row(report->selected, row);
	if (has_two_op_sets(report))
		report_stats_add_row(report->compared, row);
}

/* A filter must not shorten the time that rates are over. ROW may be a summary's example. */
static void widen_rate_period(struct report *report, const struct row *row, struct period period)
{
	if (table_is_op(row->table) && value_is_text(&row->values[COLUMN_STATE], STATE_DONE) &&
	    duration_known(duration_of(&row->values[COLUMN_LATENCY])))
		totals_widen_rate_period(&report->selected->totals, row_side(row)->id, period);
}

void report_add_refused_row(struct report *report, const struct row *row)
{
	widen_rate_period(report, row, period_of_row(row));
	if (has_two_op_sets(report) && row_filter_accepts(&report->compared_filter, row))
		report_stats_add_row(report->compared, row);
	else if (row_filter_accepts(&report->load_filter, row))
		report_stats_add_refused_row(report->compared, row);
}

static enum summary_match add_summary_if_accepted(struct report_stats *stats,
						  const struct row_filter *filter,
						  const struct op_summary *summary)
{
	enum summary_match match = op_summary_match(summary, filter);

	if (match == SUMMARY_ACCEPTED)
		report_stats_add_summary(stats, summary);
	if (match == SUMMARY_UNDECIDED)
		stats->totals.has_undecided_summary = true;
	return match;
}

void report_add_summary(struct report *report, const struct op_summary *summary)
{
	const struct row example = op_summary_example(summary);
	enum summary_match match;

	widen_rate_period(report, &example,
			  (struct period){ summary->first_start_us, summary->last_end_us });
	if (has_two_op_sets(report))
		add_summary_if_accepted(report->selected, report->settings.filter, summary);
	match = add_summary_if_accepted(report->compared, &report->compared_filter, summary);
	if (match == SUMMARY_REFUSED &&
	    op_summary_match(summary, &report->load_filter) == SUMMARY_ACCEPTED)
		report_stats_add_refused_summary(report->compared, summary);
}

void report_flush(struct report *report)
{
	report_stats_flush(report->selected);
	if (has_two_op_sets(report))
		report_stats_flush(report->compared);
}

void report_reset(struct report *report)
{
	report_stats_reset(report->selected);
	if (has_two_op_sets(report))
		report_stats_reset(report->compared);
}

static struct op_set_view view_of(const struct report_stats *stats, const struct row_filter *filter,
				  const struct report_snapshot *snapshot)
{
	const struct threshold *threshold = &snapshot->threshold;
	struct op_set_view view = {
		.totals = &stats->totals,
		.detail = stats->totals.summarized ? DETAIL_SUMMARIES : DETAIL_ROWS,
		.has_too_many_names = stats->maker.names.is_full,
	};

	/* If the time range starts within a second, the summaries of that second are not read. */
	if (stats->totals.has_undecided_summary ||
	    threshold->uncounted_below_us > filter->min_latency_us ||
	    (threshold->min_latency_us > filter->min_latency_us && filter_splits_seconds(filter)))
		view.detail = DETAIL_SLOW_ONLY;
	origin_times_find(&view.times, &stats->origins, snapshot->traces->coverage);
	return view;
}

void report_take_snapshot(const struct report *report, const struct report_traces *traces,
			  struct document *document)
{
	struct report_snapshot snapshot = { document, &report->settings, traces,
					    .threshold = threshold_of(traces->problems->summary) };

	snapshot.selected = view_of(report->selected, report->settings.filter, &snapshot);
	snapshot.compared = view_of(report->compared, &report->compared_filter, &snapshot);
	snapshot.can_compare = snapshot.compared.detail != DETAIL_SLOW_ONLY &&
			       !problems_export_says(traces->problems, "by_outcome");
	document->has_several_clusters = report->selected->totals.has_several_clusters;
	for (size_t i = 0; i < report_section_count; i++) {
		const struct report_section *section = report_sections[i];
		const struct report_stats *stats =
			section->uses_compared_ops ? report->compared : report->selected;
		const struct op_set_view *view =
			section->uses_compared_ops ? &snapshot.compared : &snapshot.selected;
		SCOPED_FREE void *empty = memory_alloc(1, section->stats_bytes);

		section->snapshot(view->detail >= section->min_detail ? stats->by_section[i]
								      : empty,
				  &snapshot);
	}
	ranking_release(&snapshot.ranking);
	origin_times_release(&snapshot.selected.times);
	origin_times_release(&snapshot.compared.times);
}

static bool on_row(void *report, const struct row *row, struct error *err)
{
	(void)err;
	report_add_row(report, row);
	return true;
}

static void on_refused_row(void *report, const struct row *row)
{
	report_add_refused_row(report, row);
}

static bool on_summary(void *report, const struct op_summary *summary, struct error *err)
{
	(void)err;
	report_add_summary(report, summary);
	return true;
}

/* Rates are also over the time of unread ops: those beyond the range, or left out by an export. */
static void widen_for_unread_ops(struct report *report, const struct trace_summary *summary)
{
	const struct row_filter *filter = report->settings.filter;
	struct period unread =
		period_to_ends(coverage_left_out(summary), filter->since_us, filter->until_us);

	for (enum side_id side = 0; unread.until_us && side < SIDE_COUNT; side++)
		totals_widen_rate_period(&report->selected->totals, side, unread);
}

bool report_read(struct report *report, struct input *input, struct document *document,
		 struct error *err)
{
	const struct input_consumer consumer = { .sink = { on_row, report },
						 .skip = on_refused_row,
						 .summary = on_summary,
						 .takes_events = true };
	const struct row_filter *filter = report->settings.filter;
	const struct period range = period_of_range(filter->since_us, filter->until_us);
	RELEASED_BY(coverage_release) struct coverage before_reading = { 0 };
	RELEASED_BY(coverage_release) struct coverage coverage = { 0 };
	struct report_traces traces;
	bool is_read;

	coverage_find(&before_reading, input_summary(input), range);
	report->selected->rate_start.coverage = &before_reading;
	is_read = input_read(input, &consumer, err);
	report->selected->rate_start.coverage = NULL;
	if (!is_read)
		return false;
	traces =
		(struct report_traces){ input_problems(input), &coverage, input_duplicates(input) };
	coverage_find(&coverage, traces.problems->summary, range);
	widen_for_unread_ops(report, traces.problems->summary);
	report_flush(report);
	report_take_snapshot(report, &traces, document);
	return true;
}
