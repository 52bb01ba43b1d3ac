#include "tracer/report/compose.h"

static const char *const grouping_names[GROUPING_COUNT] = { "all", "pool", "op", "osd", "size" };

static const struct field latency_fields[] = {
	{ "side", NULL, UNIT_TEXT },
	{ "by", NULL, UNIT_TEXT },
	{ "pool", NULL, UNIT_ID },
	{ "op", NULL, UNIT_TEXT },
	{ "osd", NULL, UNIT_ID },
	{ "size", NULL, UNIT_TEXT },
	{ NULL, "of", UNIT_LABEL },
	{ "fsid", "cluster", UNIT_CLUSTER },
	{ "ops", "ops", UNIT_COUNT },
	{ "bytes", NULL, UNIT_BYTES },
	{ "ops_per_s", "ops/s", UNIT_NUMBER },
	{ "bytes_per_s", "bytes/s", UNIT_BYTE_RATE },
	{ "min_us", NULL, UNIT_DURATION },
	{ "mean_us", "mean", UNIT_DURATION },
	{ "p50_us", "p50", UNIT_DURATION },
	{ "p90_us", NULL, UNIT_DURATION },
	{ "p99_us", "p99", UNIT_DURATION },
	{ "p999_us", "p99.9", UNIT_DURATION },
	{ "max_us", "max", UNIT_DURATION },
	{ "histogram", "histogram", UNIT_HISTOGRAM },
};

static const struct field histogram_fields[] = {
	{ NULL, "from", UNIT_DURATION },
	{ NULL, "ops", UNIT_COUNT },
	{ NULL, "share", UNIT_SHARE_BAR },
};

static const char *label_of(struct document *document, const struct latency_group *group)
{
	const char *by = grouping_names[group->by];

	if (group->by == BY_NOTHING)
		return by;
	if (group->by == BY_SIZE)
		return document_phrase(document, "size %s", size_band_names[group->key.u]);
	if (group->by == BY_OP || !value_present(&group->key))
		return document_phrase(document, "%s %v", by, &group->key);
	return document_phrase(document, group->by == BY_OSD ? "osd.%i" : "pool %i",
			       (int)group->key.i);
}

static struct table_row *add_group(struct document *document, struct table *table,
				   const struct latency_group *group)
{
	const struct latency_groups *groups = &document->stats->latency;
	const struct histogram *times = &group->latency_us;
	const struct origins *origins = &document->stats->origins;
	const struct throughput *throughput = &group->throughput;
	const struct period window = { groups->first_us[group->side],
				       groups->last_us[group->side] };
	struct value keys[GROUPING_COUNT];
	bool sized = op_sides[group->side].has_size;

	for (enum grouping by = 0; by < GROUPING_COUNT; by++)
		keys[by] = by == group->by ? group->key : ABSENT_VALUE;
	if (group->by == BY_SIZE)
		keys[BY_SIZE] = value_string(
			group->key.u + 1 < SIZE_BAND_COUNT ? size_band_names[group->key.u] : NULL);
	return TABLE_ADD(document, table, value_string(op_sides[group->side].name),
			 value_string(grouping_names[group->by]), keys[BY_POOL], keys[BY_OP],
			 keys[BY_OSD], keys[BY_SIZE], value_string(label_of(document, group)),
			 group->by == BY_POOL || group->by == BY_OSD ? name_value(group->cluster)
								     : ABSENT_VALUE,
			 value_uint(times->count),
			 sized ? value_uint(throughput->bytes) : ABSENT_VALUE,
			 origin_sums_per_s(&throughput->ops_by_origin, origins, window),
			 sized ? origin_sums_per_s(&throughput->bytes_by_origin, origins, window)
			       : ABSENT_VALUE,
			 value_uint(times->min), histogram_mean(times),
			 histogram_percentile(times, 500), histogram_percentile(times, 900),
			 histogram_percentile(times, 990), histogram_percentile(times, 999),
			 value_uint(times->max), cell_histogram(document, times));
}

static void add_histogram(struct document *document, const struct latency_group *group)
{
	struct value buckets = cell_histogram(document, &group->latency_us);
	struct table *table = document_add_table(
		document, (struct table){ NULL,
					  document_phrase(document, "Histogram of %s",
							  op_sides[group->side].title),
					  FIELDS(histogram_fields) });

	for (const struct value *bucket = buckets.items;
	     bucket < buckets.items + 2 * buckets.length; bucket += 2)
		TABLE_ADD(document, table, bucket[0], bucket[1],
			  cell_quotient((double)bucket[1].u, (double)group->latency_us.count));
}

void compose_latency(struct document *document)
{
	const struct latency_groups *groups = &document->stats->latency;
	SCOPED_FREE const struct latency_group **sorted = latency_groups_sorted(groups);
	size_t next = 0;

	/* Of the outermost side alone: the rows of the others have their own, in small. */
	if (groups->groups.count)
		add_histogram(document, sorted[0]);
	for (enum side_id side = 0; side < SIDE_COUNT; side++) {
		struct table *table = document_add_table(
			document, (struct table){ "latency",
						  document_phrase(document, "Latency of %s",
								  op_sides[side].title),
						  FIELDS(latency_fields) });
		size_t seen[GROUPING_COUNT] = { 0 };

		for (; next < groups->groups.count && sorted[next]->side == side; next++) {
			const struct latency_group *group = sorted[next];

			add_group(document, table, group)->is_detail =
				group->by != BY_SIZE && ++seen[group->by] > document->top;
			if (group->by == BY_NOTHING)
				table->note = document_phrase(
					document,
					"Each bar of a histogram is a power of two, from %d to %d.",
					(double)group->latency_us.min,
					(double)group->latency_us.max);
		}
	}
	if (groups->is_full)
		document_add_gap(
			document,
			"There are too many pools, ops and OSDs to keep the latency of each. "
			"Some are missing: select fewer with filters.");
}
