/* The findings that come before all others: faulty tracing, and figures that cannot be given. */
#include "tracer/report/section.h"

#define MAX_LISTED_CHECKS 5

static void report_failed_checks(struct document *doc, const struct trace_problems *problems)
{
	for (size_t i = 0; i < min_u64(problems->failed_check_count, MAX_LISTED_CHECKS); i++) {
		const struct value *event = problems->events[i]->values;
		const char *who = "A process, or the kernel,";

		if (value_present(&event[COLUMN_PID]))
			who = document_printf(doc, "Process %d", (int)event[COLUMN_PID].u);
		document_add_finding(doc, "failed_check", SEVERITY_FAULT,
				     "%s on %s was not traced correctly", who,
				     escaped_text(doc, &event[COLUMN_HOST]));
		document_add_detail(doc, "%s", escaped_text(doc, &event[COLUMN_DETAIL]));
	}
}

static void report_missing_figures(const struct report_snapshot *snapshot)
{
	struct document *doc = snapshot->document;
	bool can_count = snapshot->selected.detail != DETAIL_SLOW_ONLY;
	const char *threshold = duration_text(doc, (double)snapshot->threshold.min_latency_us);
	const char *missing = "give counts, rates, percentiles or suspects";

	if (can_count && snapshot->can_compare)
		return;
	if (can_count)
		missing = "say which OSD is slow";
	else if (snapshot->can_compare)
		missing = "give counts, rates or percentiles";
	document_add_finding(doc, "withheld", SEVERITY_NOTE, "These traces cannot %s", missing);
	if (can_count && problems_export_says(snapshot->traces->problems, "by_outcome")) {
		document_add_detail(doc, "A trace was exported with --errors or --in-flight, so it "
					 "lacks the normal ops that are needed to compare OSDs.");
		document_add_advice(doc, "Use the original trace, not the export.");
		return;
	}
	document_add_detail(doc,
			    "Ops that took under %s have no rows, and the traces do not say how "
			    "many of those ops pass the filters.",
			    threshold);
	document_add_advice(
		doc,
		"%s For figures of the slow ops alone, give --min-latency a value of %s or more.",
		snapshot->threshold.uncounted_below_us ? "Use the original trace, not the export."
						       : "Filter only by whole seconds, type, "
							 "kind, cluster, pool, OSD and process.",
		threshold);
}

static void take_snapshot(const void *stats, struct report_snapshot *snapshot)
{
	(void)stats;
	report_failed_checks(snapshot->document, snapshot->traces->problems);
	report_missing_figures(snapshot);
}

const struct report_section warnings_section = { .snapshot = take_snapshot };
