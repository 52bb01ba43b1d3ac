#include "tracer/report/sections/omissions.h"

#define MAX_TOLD_HOLES 10
#define MAX_TOLD_CHECKS 5
#define MAX_TOLD_OSDS 10

static const struct field hole_fields[] = {
	{ "host", NULL, UNIT_TEXT },
	{ "start", NULL, UNIT_TIME },
	{ "end", NULL, UNIT_TIME },
	{ "length_us", NULL, UNIT_DURATION },
};

void compose_failed_checks(struct document *document, const struct trace_problems *findings)
{
	for (size_t i = 0; i < min_u64(findings->failed_check_count, MAX_TOLD_CHECKS); i++) {
		const struct value *event = findings->events[i]->values;
		const char *who = "A process, or the kernel,";

		if (value_present(&event[COLUMN_PID]))
			who = document_phrase(document, "Process %i", (int)event[COLUMN_PID].u);
		document_add_finding(
			document,
			(struct finding){
				"failed_check", SEVERITY_FAULT,
				document_phrase(document, "%s on %v was not traced correctly", who,
						&event[COLUMN_HOST]),
				.detail = document_phrase(document, "%v", &event[COLUMN_DETAIL]) });
	}
}

static bool is_distrusted(const struct osd_record *osd)
{
	return osd->is_distrusted;
}

static bool lacks_store_stages(const struct osd_record *osd)
{
	return osd->lacks_store_stages;
}

/* Such as "osd.1, osd.4". NULL if no OSD is one of those. */
static const char *list_osds(struct document *document, const struct ranking *ranking,
			     bool (*is_listed)(const struct osd_record *osd))
{
	const char *list = NULL;
	size_t count = 0;

	for (size_t i = 0; i < ranking->osd_count; i++) {
		const struct osd_record *osd = ranking->osds[i].osd;

		if (!is_listed(osd))
			continue;
		if (count++ == MAX_TOLD_OSDS)
			return document_phrase(document, "%s and others", list);
		list = document_phrase(document, "%s%sosd.%i", list ?: "", list ? ", " : "",
				       osd->id);
	}
	return list;
}

static void tell_uneven_tracing(struct document *document, const struct ranking *ranking)
{
	const char *distrusted = list_osds(document, ranking, is_distrusted);
	const char *coarse = list_osds(document, ranking, lacks_store_stages);

	if (distrusted)
		document_add_gap(document, document_phrase(document,
							   "The rows of %s failed the recording's "
							   "check. Their stages and round trips "
							   "count for no suspect.",
							   distrusted));
	if (coarse)
		document_add_gap(
			document,
			document_phrase(document,
					"The rows of %s lack the group 'store', which other OSDs "
					"have. So the stages osd and "
					"store of like writes were compared as one, in all OSDs.",
					coarse));
}

static const char *remedy_for(struct document *document, const struct report_reading *reading)
{
	const char *remedy =
		"Filter only by whole seconds, type, kind, cluster, pool, OSD and process.";

	if (reading->threshold.uncounted_below_us)
		remedy = "Read the trace that this one was exported from.";
	return document_phrase(
		document,
		"%s For figures of the slow ops alone, give --min-latency a value of "
		"%d or more.",
		remedy, (double)reading->threshold.min_latency_us);
}

void compose_withheld(struct document *document, const struct report_reading *reading)
{
	struct finding finding = { "withheld", .severity = SEVERITY_NOTE };

	if (reading->detail != DETAIL_SLOW_ONLY && reading->can_compare)
		return;
	if (reading->detail != DETAIL_SLOW_ONLY)
		finding.headline = "These traces cannot say which OSD is slow";
	else if (reading->can_compare)
		finding.headline = "These traces cannot give counts, rates or percentiles";
	else
		finding.headline =
			"These traces cannot give counts, rates, percentiles or suspects";
	if (reading->detail != DETAIL_SLOW_ONLY &&
	    problems_export_says(reading->findings, "by_outcome")) {
		finding.detail =
			"One was exported with --errors or --in-flight, so it lacks the usual "
			"ops that an OSD is compared by.";
		finding.advice = "Read the trace that it was exported from.";
	} else {
		finding.detail = document_phrase(document,
						 "They have no rows of ops that took under %d, and "
						 "nothing says how many of those pass the filters.",
						 (double)reading->threshold.min_latency_us);
		finding.advice = remedy_for(document, reading);
	}
	document_add_finding(document, finding);
}

static void tell_threshold(struct document *document, const struct report_reading *reading)
{
	const char *detail;

	if (reading->detail != DETAIL_SUMMARIES)
		return;
	detail = document_phrase(
		document,
		"The %c faster op%p have no rows, and are counted from summaries. "
		"Those cannot give the time on the network, the busiest clients and "
		"objects, or the ops beside background work.",
		reading->selected->summarized);
	document_add_finding(
		document,
		(struct finding){ "threshold", SEVERITY_NOTE,
				  document_phrase(document,
						  "A trace has a threshold: --min-latency %d",
						  (double)reading->threshold.min_latency_us),
				  .detail = detail });
}

static void tell_holes(struct document *document, const struct coverage *coverage)
{
	struct table *table =
		document_add_table(document, (struct table){ "holes", FIELDS(hole_fields) });

	for (size_t i = 0; i < coverage->hole_count; i++) {
		const struct covered_period *hole = &coverage->holes[i];
		uint64_t from_us = hole->period.from_us, until_us = hole->period.until_us;
		const char *where = value_present(&hole->host)
					    ? document_phrase(document, " on %v", &hole->host)
					    : "";

		TABLE_ADD(document, table, hole->host, value_uint(from_us), value_uint(until_us),
			  value_uint(until_us - from_us));
		if (i < MAX_TOLD_HOLES)
			document_add_gap(
				document,
				document_phrase(
					document,
					"The %d from %t to %t are not covered%s, and do not "
					"count in rates.",
					(double)(until_us - from_us), from_us, until_us, where));
	}
	if (coverage->hole_count > MAX_TOLD_HOLES)
		document_add_gap(
			document,
			document_phrase(document, "The JSON report has %c more such hole%p.",
					(uint64_t)(coverage->hole_count - MAX_TOLD_HOLES)));
}

static void tell_duplicates(struct document *document, const struct report_reading *reading)
{
	const struct duplicate_totals *duplicates = &reading->duplicates;

	if (duplicates->dropped)
		document_add_gap(document,
				 document_phrase(document,
						 "Recordings overlap. Each op counts once: %c "
						 "duplicate%p did not count.",
						 duplicates->dropped));
	if (duplicates->may_have_missed && (duplicates->dropped || reading->coverage.has_overlap))
		document_add_finding(
			document,
			(struct finding){
				"overlap", SEVERITY_NOTE, "Some ops may be counted twice",
				"Recordings overlap, and their rows of one op came too far "
				"apart to be matched.",
				"Name the files, without a pipe, or read one recording of "
				"each process." });
}

void compose_omissions(struct document *document, const struct report_reading *reading,
		       const struct trace_totals *totals)
{
	if (reading->can_compare)
		tell_uneven_tracing(document, &reading->compared->ranking);
	tell_threshold(document, reading);
	tell_holes(document, &reading->coverage);
	if (totals->earlier_files)
		document_add_gap(
			document,
			document_phrase(document,
					"A series began with %c earlier file%p, which this "
					"report does not cover.",
					totals->earlier_files));
	if (totals->has_later_files)
		document_add_gap(document, "A recording went on after the last of its files here, "
					   "and this report does not cover the rest.");
	tell_duplicates(document, reading);
}
