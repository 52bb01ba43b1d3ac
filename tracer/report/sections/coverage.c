#include "tracer/report/sections/coverage.h"

#include "tracer/report/compose.h"
#include "tracer/report/sections/omissions.h"

#define MAX_LISTED 10

static const struct field coverage_fields[] = {
	{ "files", NULL, UNIT_COUNT },
	{ "rows", NULL, UNIT_COUNT },
	{ "start", NULL, UNIT_TIME },
	{ "end", NULL, UNIT_TIME },
	{ "covered_us", NULL, UNIT_DURATION },
	{ "filtered", NULL, UNIT_FLAG },
	{ "min_latency_us", NULL, UNIT_DURATION },
	{ "summarized_ops", NULL, UNIT_COUNT },
	{ "complete", NULL, UNIT_FLAG },
	{ "lost", NULL, UNIT_COUNT },
	{ "damaged_places", NULL, UNIT_COUNT },
	{ "missing_chunks", NULL, UNIT_COUNT },
	{ "missing_files", NULL, UNIT_COUNT },
	{ "events", NULL, UNIT_COUNT },
	{ "unknown_latency", NULL, UNIT_COUNT },
	{ "unknown_result", NULL, UNIT_COUNT },
	{ "stuck", NULL, UNIT_COUNT },
	{ "client_ops_without_osd_row", NULL, UNIT_COUNT },
	{ "osd_ops_without_client_row", NULL, UNIT_COUNT },
	{ "peers_without_row", NULL, UNIT_COUNT },
	{ "recorded_twice", NULL, UNIT_COUNT },
	{ "untraced_osds", NULL, UNIT_IDS },
};

struct sums {
	uint64_t rows, unknown_latency, unknown_result;
};

static struct sums sum_sides(const struct report_stats *stats)
{
	struct sums sums = { 0 };

	for (enum side_id side = 0; side < SIDE_COUNT; side++) {
		sums.rows += stats->sides[side].rows;
		sums.unknown_latency += stats->sides[side].unknown_latency;
		sums.unknown_result +=
			op_sides[side].is_replica ? 0 : stats->sides[side].unknown_result;
	}
	return sums;
}

static void tell_if(struct document *document, uint64_t count, const char *format)
{
	if (count)
		document_add_gap(document, document_phrase(document, format, count));
}

static void tell_losses(struct document *document, const struct trace_problems *findings,
			const struct trace_totals *totals)
{
	RELEASED_BY(buffer_release) struct buffer event = { 0 };
	size_t before = document->gap_count, shown = min_u64(findings->event_count, MAX_LISTED);

	tell_if(document, totals->lost,
		"The recording lost %c hit%p, so ops may be missing or lack an end.");
	tell_if(document, totals->damaged_places, "The files are damaged in %c place%p.");
	tell_if(document, totals->missing_chunks, "The files lack %c chunk%p of rows.");
	tell_if(document, totals->missing_files,
		"A series lacks %c file%p between its first and its last.");
	tell_if(document, totals->foreign_rows, "This version of cephtrace cannot read %c row%p.");
	tell_if(document, !totals->closed || findings->ending == ENDED_EARLY,
		"A file is unfinished, or was not read to its end.");
	for (size_t i = 0; i < shown; i++) {
		problems_describe_event(&event, findings->events[i]);
		document_add_gap(document, document_keep(document, &event));
	}
	tell_if(document, findings->event_count - shown + findings->unlisted_events,
		"`cephtrace replay --events` has %c more such event%p.");
	if (document->gap_count > before)
		document_add_finding(
			document,
			(struct finding){ "incomplete", SEVERITY_NOTE,
					  "The traces are incomplete, so counts may be too low",
					  .detail = document->gaps[before] });
}

static int compare_ids(const void *left, const void *right)
{
	return COMPARE(((const struct value *)left)->i, ((const struct value *)right)->i);
}

static struct value untraced_osds(struct document *document, const struct ranking *ranking)
{
	struct value *ids = arena_alloc(&document->arena, ranking->osd_count, sizeof(*ids));
	size_t count = 0;

	for (size_t i = 0; i < ranking->osd_count; i++) {
		if (ranking->osds[i].osd->inside.traffic == 0)
			ids[count++] = value_int(ranking->osds[i].osd->id);
	}
	qsort(ids, count, sizeof(*ids), compare_ids);
	return value_list(ids, count);
}

/* An id alone names an OSD only within one cluster. */
static void tell_untraced(struct document *document, struct value ids)
{
	size_t listed = document->stats->has_several_clusters ? 0 : min_u64(ids.length, MAX_LISTED);
	const char *text = document_phrase(document, "There are no rows from inside %c OSD%p",
					   (uint64_t)ids.length);

	for (size_t i = 0; i < listed; i++)
		text = document_phrase(document, "%s%s %i", text, i ? "," : ":",
				       (int)ids.items[i].i);
	if (ids.length)
		document_add_gap(
			document,
			document_phrase(document, "%s%s.", text,
					listed && ids.length > listed ? " and others" : ""));
}

/* HAS_ALL_ROWS says that a row which finds no partner really has none. */
static void tell_joins(struct document *document, const struct report_stats *stats,
		       struct value untraced, bool has_all_rows)
{
	bool has_osds = stats->sides[SIDE_PRIMARY].rows || stats->sides[SIDE_REPLICA].rows;
	bool has_clients = stats->sides[SIDE_CLIENT].rows;

	tell_if(document, has_clients && !has_osds,
		"There are no rows of OSDs, so stages and time on the network are unknown.");
	tell_if(document, has_osds && !has_clients,
		"There are no rows of clients, so the time before an op reaches its OSD is "
		"unknown.");
	if (has_osds)
		tell_untraced(document, untraced);
	if (has_osds && has_clients && has_all_rows) {
		tell_if(document, stats->network.clients_alone,
			"No OSD's row was found for %c op%p of clients.");
		tell_if(document, stats->network.primaries_alone,
			"No client's row was found for %c op%p of OSDs.");
	}
	if (has_all_rows)
		tell_if(document, stats->network.peers_alone,
			"No row of the peer was found for %c round trip%p.");
}

static void tell_limits(struct document *document, const struct report_stats *stats)
{
	bool has_many_errors = false;

	for (enum side_id side = 0; side < SIDE_COUNT; side++)
		has_many_errors |= stats->sides[side].errors.forgotten > 0;
	tell_if(document, stats->evidence.is_full,
		"There are too many PGs and kinds of op to compare all. Select fewer with "
		"filters.");
	tell_if(document, stats->maker.names.is_full,
		"There are too many names of hosts, processes and ops to keep all. Later ones are "
		"unknown, and their ops are counted together. Select fewer with filters.");
	tell_if(document, has_many_errors || stats->delays.forgotten,
		"There are too many kinds of error or delay to count each. Rare ones are missing.");
	tell_if(document, stats->origins.is_unknown,
		"Rates are unknown, as the time that each recording covers is. Read fewer "
		"recordings at once, and name an export as a file.");
}

static void tell_tree(struct document *document, const struct ranking *ranking,
		      const struct osd_tree *tree)
{
	uint64_t missing = 0;

	for (size_t i = 0; i < ranking->osd_count; i++)
		missing += !osd_tree_host(tree, ranking->osds[i].osd->id);
	if (document->stats->has_several_clusters)
		document_add_gap(
			document,
			"The OSD tree was not used, as the traces are of several clusters.");
	else
		tell_if(document, missing, "The OSD tree has no host for %c OSD%p of the traces.");
}

static void tell_scope(struct document *document, const struct report_reading *reading,
		       uint64_t ops, uint64_t covered_us)
{
	const struct report_stats *stats = document->stats;
	const char *scope = document_phrase(
		document, reading->detail == DETAIL_SUMMARIES ? "%c op%p" : "%c row%p of ops", ops);

	scope = document_phrase(document, "%s%s in %c file%p", scope,
				row_filter_is_empty(reading->filter) ? ""
								     : " that pass the filters",
				(uint64_t)reading->findings->summary->file_count);
	if (stats->probes.rows)
		scope = document_phrase(document, "%c row%p of probes and %s", stats->probes.rows,
					scope);
	if (ops)
		scope = document_phrase(document, "%s, over %d from %t", scope,
					(double)(stats->last_us - stats->first_us),
					stats->first_us);
	if (ops && reading->coverage.hole_count && covered_us < stats->last_us - stats->first_us)
		scope = document_phrase(document, "%s, of which %d were recorded", scope,
					(double)covered_us);
	document->scope = document_phrase(document, "%s.", scope);
	if (document->finding_count)
		return;
	if (ops)
		document_add_finding(
			document,
			(struct finding){
				"no_osd_ops", SEVERITY_NOTE,
				.headline = "No op went to an OSD, so there are no suspects" });
	else
		document_add_finding(document,
				     (struct finding){ "no_ops", SEVERITY_NOTE,
						       .headline = "There is no op to report on" });
}

static struct value count_if(bool is_known, uint64_t count)
{
	return is_known ? value_uint(count) : UNKNOWN_VALUE;
}

void compose_coverage(struct document *document, const struct report_reading *reading,
		      const struct osd_tree *tree)
{
	const struct report_stats *stats = reading->selected, *compared = reading->compared;
	const struct trace_problems *findings = reading->findings;
	struct trace_totals totals = problems_total(findings);
	struct sums sums = sum_sides(stats);
	struct value untraced = untraced_osds(document, &compared->ranking);
	bool source_is_filtered = problems_export_says(findings, "filtered");
	uint64_t threshold_us = reading->threshold.min_latency_us;
	bool has_all_rows = reading->can_compare && !compared->summarized;
	uint64_t covered_us = coverage_total_us(&reading->coverage,
						(struct period){ stats->first_us, stats->last_us });

	tell_scope(document, reading, sums.rows, covered_us);
	tell_losses(document, findings, &totals);
	compose_omissions(document, reading, &totals);
	tell_if(document, source_is_filtered,
		"A trace was exported with filters, so it has only some of the recorded ops.");
	if (reading->can_compare)
		tell_joins(document, compared, untraced, has_all_rows);
	tell_limits(document, compared);
	tell_if(document, sums.unknown_latency,
		"The latency of %c row%p is unknown. Such ops may be the slowest.");
	tell_if(document, sums.unknown_result, "The result of %c finished op%p is unknown.");
	tell_if(document, stats->timer_rows,
		"BlueStore's timers have %c row%p, which only `replay` shows.");
	if (tree)
		tell_tree(document, &compared->ranking, tree);
	TABLE_ADD(document,
		  document_add_table(document, (struct table){ "coverage", FIELDS(coverage_fields),
							       .is_single = true }),
		  value_uint(findings->summary->file_count), value_uint(sums.rows),
		  count_if(sums.rows, stats->first_us), count_if(sums.rows, stats->last_us),
		  count_if(sums.rows && !reading->coverage.is_unknown, covered_us),
		  value_uint(!row_filter_is_empty(reading->filter) || source_is_filtered ||
			     threshold_us),
		  value_uint(threshold_us), value_uint(stats->summarized),
		  value_uint(totals.complete && !totals.lost && !findings->event_count &&
			     !reading->coverage.hole_count && !totals.earlier_files &&
			     !totals.has_later_files),
		  value_uint(totals.lost), value_uint(totals.damaged_places),
		  value_uint(totals.missing_chunks), value_uint(totals.missing_files),
		  value_uint(findings->event_count + findings->unlisted_events),
		  value_uint(sums.unknown_latency), value_uint(sums.unknown_result),
		  value_uint(stats->stuck_count),
		  count_if(has_all_rows, compared->network.clients_alone),
		  count_if(has_all_rows, compared->network.primaries_alone),
		  count_if(has_all_rows, compared->network.peers_alone),
		  value_uint(reading->duplicates.dropped),
		  reading->can_compare ? untraced : UNKNOWN_VALUE);
}
