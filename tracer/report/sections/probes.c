#include "tracer/report/compose.h"

static const struct field span_fields[] = {
	{ "span", "span", UNIT_TEXT },
	{ "op", "op", UNIT_TEXT },
	{ "rows", "rows", UNIT_COUNT },
	{ "timed", "timed", UNIT_COUNT },
	{ "failed", "failed", UNIT_COUNT },
	{ "dropped", "dropped", UNIT_COUNT },
	{ "in_flight", "in flight", UNIT_COUNT },
	{ "unknown_end", NULL, UNIT_COUNT },
	{ "unknown_latency", NULL, UNIT_COUNT },
	{ "total_us", "total", UNIT_DURATION },
	{ "min_us", NULL, UNIT_DURATION },
	{ "mean_us", "mean", UNIT_DURATION },
	{ "p50_us", "p50", UNIT_DURATION },
	{ "p90_us", NULL, UNIT_DURATION },
	{ "p99_us", "p99", UNIT_DURATION },
	{ "p999_us", NULL, UNIT_DURATION },
	{ "max_us", "max", UNIT_DURATION },
	{ "slowest_at", NULL, UNIT_TIME },
	{ "histogram", "histogram", UNIT_HISTOGRAM },
};

static const struct field probe_fields[] = {
	{ "probe", "probe", UNIT_TEXT },
	{ "op", "op", UNIT_TEXT },
	{ "hits", "hits", UNIT_COUNT },
};

static struct value op_of(const struct probe_group *group)
{
	return group->op ? *group->op : ABSENT_VALUE;
}

static struct table_row *add_span(struct document *document, struct table *table,
				  const struct probe_group *group)
{
	const struct histogram *times = &group->latency_us;
	enum value_state timed = times->count ? VALUE_KNOWN : VALUE_UNKNOWN;

	return TABLE_ADD(
		document, table, name_value(group->name), op_of(group), value_uint(group->rows),
		value_uint(times->count), value_uint(group->failed), value_uint(group->dropped),
		value_uint(group->in_flight), value_uint(group->unknown_end),
		value_uint(group->unknown_latency),
		{ .u = (uint64_t)times->sum,
		  .state = times->sum > INT64_MAX ? VALUE_UNKNOWN : timed },
		{ .u = times->min, .state = timed }, histogram_mean(times),
		histogram_percentile(times, 500), histogram_percentile(times, 900),
		histogram_percentile(times, 990), histogram_percentile(times, 999),
		{ .u = times->max, .state = timed }, { .u = group->slowest_at_us, .state = timed },
		times->count ? cell_histogram(document, times) : UNKNOWN_VALUE);
}

/* With no ops in the traces, this is what the report leads with. */
static void tell_slowest(struct document *document, const struct probe_group *group)
{
	document_add_finding(
		document,
		(struct finding){
			"spans", SEVERITY_NOTE,
			document_phrase(document, "The slowest span, a %v, took %d", group->name,
					(double)group->latency_us.max),
			document_phrase(document,
					"It began at %t. The median of %c such span%p is %d.",
					group->slowest_at_us, group->latency_us.count,
					(double)histogram_percentile(&group->latency_us, 500).u),
			"See: cephtrace replay --type span --min-latency DURATION FILE..." });
}

static void tell_untimed(struct document *document, uint64_t count)
{
	if (count)
		document_add_gap(document,
				 document_phrase(document,
						 "The start or the end of %c span%p was not seen. "
						 "Such spans may be the slowest.",
						 count));
}

void compose_probes(struct document *document)
{
	const struct probe_stats *stats = &document->stats->probes;
	SCOPED_FREE const struct probe_group **groups = probe_stats_sorted(stats);
	struct table *spans = document_add_table(
		document, (struct table){ "spans", "Spans",
					  "Times are of those that were seen from start to end.",
					  FIELDS(span_fields) });
	struct table *probes = document_add_table(
		document, (struct table){ "probes", "Probes", FIELDS(probe_fields) });
	const struct probe_group *slowest = NULL;
	uint64_t untimed = 0;

	for (size_t i = 0, ops = 0; i < stats->groups.count; i++) {
		const struct probe_group *group = groups[i];
		struct table_row *row =
			group->table == TABLE_SPAN
				? add_span(document, spans, group)
				: TABLE_ADD(document, probes, name_value(group->name), op_of(group),
					    value_uint(group->rows));

		ops = group->op ? ops + 1 : 0;
		row->is_detail = ops > document->top;
		if (group->op || group->table != TABLE_SPAN)
			continue;
		untimed += group->unknown_end + group->unknown_latency;
		if (group->latency_us.count &&
		    (!slowest || group->latency_us.max > slowest->latency_us.max))
			slowest = group;
	}
	if (slowest && document->stats->first_us == UINT64_MAX)
		tell_slowest(document, slowest);
	tell_untimed(document, untimed);
	if (stats->is_full)
		document_add_gap(document, "There are too many probes and ops to list each. Select "
					   "fewer with --probe.");
}
