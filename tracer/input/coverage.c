#include "tracer/input/coverage.h"

#include "schema/base/scoped.h"
#include "schema/row/names.h"

/* Closing a file and opening the next takes a moment, in which rows wait and none is lost. */
#define MAX_ROTATION_US 100000
#define FLUSH_US 750000

static struct period period_within(struct period period, struct period window)
{
	period.from_us = max_u64(period.from_us, window.from_us);
	period.until_us = max_u64(period.from_us, min_u64(period.until_us, window.until_us));
	return period;
}

/* False if the export does not list the time that its sources covered. */
static bool add_exported(struct coverage *coverage, const struct trace_segment *segment)
{
	size_t before = coverage->count;

	for (const struct metadata *metadata = segment->metadata;
	     metadata < segment->metadata + segment->metadata_count; metadata++) {
		const struct period period = { metadata_value(metadata, "start", TYPE_TIME).u,
					       metadata_value(metadata, "end", TYPE_TIME).u };

		if (!strcmp(metadata->kind, COVERED_METADATA))
			*APPEND(coverage->periods, coverage->count) = (struct covered_period){
				segment->recording, metadata_value(metadata, "host", TYPE_TEXT),
				true, period
			};
	}
	return coverage->count > before;
}

/*
 * When the segment's coverage begins. Its earliest row does not tell, as an op may have been stuck
 * since long before. In the first release, the flight recorder also kept rows from up to one flush
 * before the time in the first chunk.
 */
static uint64_t start_of(const struct trace_segment *segment, const struct metadata *recording)
{
	uint64_t earliest_us = max_u64(metadata_value(recording, "started", TYPE_TIME).u,
				       segment->begun_us - min_u64(segment->begun_us, FLUSH_US));

	if (!segment->lacks_reach)
		return segment->begun_us;
	return min_u64(segment->begun_us, max_u64(earliest_us, segment->first_us));
}

static void add_segment(struct coverage *coverage, const struct trace_segment *segment)
{
	const struct metadata *export = trace_segment_metadata(segment, "export");
	const struct metadata *recording =
		export ? NULL : trace_segment_metadata(segment, "recording");
	struct covered_period covered = { segment->recording,
					  .period = { segment->first_us, segment->last_us } };

	if (export && metadata_value(export, "covered_periods", TYPE_UINT).u > MAX_COVERED_PERIODS)
		coverage->is_unknown = true;
	if (export && add_exported(coverage, segment))
		return;
	if (recording)
		covered.host = metadata_value(recording, "host", TYPE_TEXT);
	if (recording && segment->begun_us)
		covered.period.from_us = start_of(segment, recording);
	*APPEND(coverage->periods, coverage->count) = covered;
}

/* A recording whose host is not known counts as a host of its own. */
static int compare_hosts(const struct covered_period *a, const struct covered_period *b)
{
	if (value_present(&a->host) && value_present(&b->host))
		return name_compare(&a->host, &b->host);
	if (value_present(&a->host) || value_present(&b->host))
		return value_present(&a->host) ? -1 : 1;
	return COMPARE(a->recording, b->recording);
}

static int compare_by_host(const void *left, const void *right)
{
	const struct covered_period *a = left, *b = right;
	int order = compare_hosts(a, b) ?: COMPARE(a->period.from_us, b->period.from_us);

	return order ?: COMPARE(a->recording, b->recording);
}

static int compare_by_recording(const void *left, const void *right)
{
	const struct covered_period *a = left, *b = right;

	return COMPARE(a->recording, b->recording) ?: compare_by_host(a, b);
}

static void join_rotated_files(struct coverage *coverage)
{
	struct covered_period *periods = coverage->periods, *last = periods;

	qsort(periods, coverage->count, sizeof(*periods), compare_by_recording);
	for (const struct covered_period *next = periods + 1; next < periods + coverage->count;
	     next++) {
		uint64_t from_us = next->period.from_us;

		if (next->recording == last->recording && !compare_hosts(last, next) &&
		    from_us - min_u64(from_us, MAX_ROTATION_US) <= last->period.until_us)
			last->period.until_us =
				max_u64(last->period.until_us, next->period.until_us);
		else
			*++last = *next;
	}
	coverage->count = (size_t)(last - periods) + 1;
}

static void find_holes(struct coverage *coverage, struct period range)
{
	const struct covered_period *periods = coverage->periods;
	uint64_t until_us = 0;

	for (size_t i = 0; i < coverage->count; i++) {
		bool is_first = !i || compare_hosts(&periods[i - 1], &periods[i]);
		struct period hole = { until_us, periods[i].period.from_us };

		coverage->has_overlap |= (!is_first && hole.until_us < hole.from_us) ||
					 (!value_present(&periods[i].host) && coverage->count > 1);
		hole = period_within(hole, range);
		if (!is_first && hole.from_us < hole.until_us)
			*APPEND(coverage->holes, coverage->hole_count) =
				(struct covered_period){ .host = periods[i].host, .period = hole };
		until_us = max_u64(is_first ? 0 : until_us, periods[i].period.until_us);
	}
}

void coverage_find(struct coverage *coverage, const struct trace_summary *summary,
		   struct period range)
{
	size_t kept = 0;

	*coverage = (struct coverage){ 0 };
	for (size_t i = 0; i < summary->segment_count; i++)
		add_segment(coverage, summary->segments[i]);
	if (!coverage->count)
		return;
	join_rotated_files(coverage);
	qsort(coverage->periods, coverage->count, sizeof(*coverage->periods), compare_by_host);
	find_holes(coverage, range);
	for (size_t i = 0; i < coverage->count; i++) {
		struct covered_period covered = coverage->periods[i];

		covered.period = period_within(covered.period, range);
		if (covered.period.from_us < covered.period.until_us)
			coverage->periods[kept++] = covered;
	}
	coverage->count = kept;
}

struct period coverage_left_out(const struct trace_summary *summary)
{
	struct period all = { 0 };

	for (size_t i = 0; i < summary->segment_count; i++) {
		const struct metadata *export =
			trace_segment_metadata(summary->segments[i], "export");

		if (export)
			all = period_around(
				all, (struct period){
					     metadata_value(export, "left_out_start", TYPE_TIME).u,
					     metadata_value(export, "left_out_end", TYPE_TIME).u });
	}
	return all;
}

void coverage_release(struct coverage *coverage)
{
	free(coverage->periods);
	free(coverage->holes);
}

static int compare_starts(const void *left, const void *right)
{
	return COMPARE(((const struct period *)left)->from_us,
		       ((const struct period *)right)->from_us);
}

uint64_t periods_union_us(struct period *periods, size_t count, struct period window)
{
	uint64_t total_us = 0;

	if (count > 1)
		qsort(periods, count, sizeof(*periods), compare_starts);
	for (size_t i = 0; i < count; i++) {
		struct period added = period_within(periods[i], window);

		total_us += added.until_us - added.from_us;
		window.from_us = added.until_us;
	}
	return total_us;
}

uint64_t coverage_total_us(const struct coverage *coverage, struct period window)
{
	SCOPED_FREE struct period *periods = memory_alloc(coverage->count + 1, sizeof(*periods));

	for (size_t i = 0; i < coverage->count; i++)
		periods[i] = coverage->periods[i].period;
	return periods_union_us(periods, coverage->count, window);
}
