#include "tracer/export/export_trace.h"
#include "schema/row/event_row.h"
#include "tracer/export/redact.h"
#include "tracer/export/redact_key.h"
#include "tracer/input/coverage.h"
#include "tracer/store/write/destination.h"
#include "tracer/store/write/disk_budget.h"
#include "tracer/store/write/writer.h"
#include "tracer/summary/summarizer.h"
#include "tracer/summary/threshold_metadata.h"

struct trace_copy {
	struct trace_writer *writer;
	const struct siphash_key *key; /* or NULL */
	struct arena scratch;
	uint64_t last_us;
	/* Ops below --min-latency go into summaries, if they pass the other filters. */
	struct row_filter other_filters;
	uint64_t min_latency_us;
	struct summarizer *summarizer;
	bool has_uncounted;	/* some fast ops pass the filters, but could not be summarized */
	struct period left_out; /* the time span of the ops that `other_filters` rejects */
	struct disk_budget budget;
	bool has_failed;
	struct error failure;
};

static bool copy_row(void *context, const struct row *row, struct error *err)
{
	struct trace_copy *copy = context;
	struct row copied;

	arena_reset(&copy->scratch);
	copied = copy->key ? redact_row(*copy->key, row, &copy->scratch) : *row;
	/* The input yields each op once, so no serial is needed to match its rows. */
	copied.values[COLUMN_SERIAL] = ABSENT_VALUE;
	copy->last_us = max_u64(copy->last_us, row_time_us(row));
	return trace_writer_add(copy->writer, &copied, err);
}

static void leave_out(void *context, const struct row *row)
{
	struct trace_copy *copy = context;
	const struct value *latency = &row->values[COLUMN_LATENCY];

	if (copy->has_failed || !table_is_lasting(row->table) || !value_present(latency))
		return;
	if (!row_filter_accepts(&copy->other_filters, row)) {
		if (table_is_op(row->table) && !row_is_open(row))
			copy->left_out = period_around(copy->left_out, period_of_row(row));
		return;
	}
	/* Write no partial summary: readers assume that it has all similar ops of its second. */
	if (filter_splits_summaries(&copy->other_filters, row->table) ||
	    filter_splits_seconds(&copy->other_filters) || copy->other_filters.in_flight) {
		copy->has_uncounted = true;
		return;
	}
	if (row_time_us(row) < copy->other_filters.since_us)
		return;
	copy->has_failed = !summarizer_flush(copy->summarizer, row_time_us(row), &copy->failure) ||
			   !summarizer_add(copy->summarizer, row, &copy->failure);
}

static bool copy_summary(void *context, const struct op_summary *summary, struct error *err)
{
	struct trace_copy *copy = context;
	enum summary_match match = op_summary_match(summary, &copy->other_filters);

	copy->has_uncounted |= match == SUMMARY_UNDECIDED;
	if (match != SUMMARY_ACCEPTED)
		copy->left_out =
			period_around(copy->left_out, (struct period){ summary->first_start_us,
								       summary->last_end_us });
	return match != SUMMARY_ACCEPTED || copy_row(copy, summary->row, err);
}

/* These kinds describe the file that they are in, so the export writes its own. */
static bool describes_source_file(const struct metadata *metadata)
{
	return !strcmp(metadata->kind, THRESHOLD_METADATA) ||
	       !strcmp(metadata->kind, COVERED_METADATA) || !strcmp(metadata->kind, "export");
}

static void copy_metadata(struct trace_copy *copy, const struct metadata *metadata,
			  const char *recording)
{
	struct metadata copied;

	arena_reset(&copy->scratch);
	copied = copy->key ? redact_metadata(*copy->key, metadata, &copy->scratch) : *metadata;
	if (recording)
		copied.id = arena_printf(&copy->scratch, "%s%s%s", recording,
					 metadata->id ? "/" : "", metadata->id ?: "");
	if (copied.kind)
		trace_writer_set_metadata(copy->writer, &copied);
}

/* The metadata of different recordings must not overwrite each other. */
static void copy_all_metadata(struct trace_copy *copy, const struct trace_summary *summary)
{
	bool several = false;

	for (size_t i = 1; i < summary->segment_count; i++)
		several |= summary->segments[i]->recording != summary->segments[0]->recording;
	for (size_t i = 0; i < summary->segment_count; i++) {
		const struct trace_segment *segment = summary->segments[i];
		SCOPED_FREE char *recording =
			memory_printf("%016llx", (unsigned long long)segment->recording);

		for (size_t j = 0; j < segment->metadata_count; j++) {
			if (!describes_source_file(&segment->metadata[j]))
				copy_metadata(copy, &segment->metadata[j],
					      several ? recording : NULL);
		}
	}
}

static void write_coverage(struct trace_copy *copy, const struct coverage *coverage)
{
	for (size_t i = 0; i < min_u64(coverage->count, MAX_COVERED_PERIODS); i++) {
		const struct covered_period *covered = &coverage->periods[i];
		SCOPED_FREE char *id = memory_printf("%zu", i);
		const struct metadata_item items[] = {
			{ "host", TYPE_TEXT, covered->host },
			{ "start", TYPE_TIME, value_uint(covered->period.from_us) },
			{ "end", TYPE_TIME, value_uint(covered->period.until_us) },
		};

		copy_metadata(copy,
			      &(struct metadata){ COVERED_METADATA, id, items, ARRAY_SIZE(items) },
			      NULL);
	}
}

static void write_threshold(struct trace_copy *copy, const struct trace_problems *problems)
{
	struct threshold source = threshold_of(problems->summary);
	uint64_t latency_us = max_u64(source.min_latency_us, copy->min_latency_us);
	bool has_uncounted = copy->has_uncounted || source.uncounted_below_us ||
			     (source.min_latency_us && filter_splits_seconds(&copy->other_filters));

	if (latency_us)
		metadata_set_threshold(copy->writer, latency_us, !has_uncounted);
}

static void write_export(struct trace_copy *copy, const struct trace_problems *problems,
			 const struct export_options *options)
{
	const struct row_filter *filter = options->filter;
	struct period left_out =
		period_to_ends(period_around(copy->left_out, coverage_left_out(problems->summary)),
			       filter->since_us, filter->until_us);
	RELEASED_BY(coverage_release) struct coverage coverage;

	coverage_find(&coverage, problems->summary,
		      period_of_range(filter->since_us, filter->until_us));
	const struct metadata_item items[] = {
		{ "filtered", TYPE_BOOL,
		  value_uint(!row_filter_is_empty(filter) ||
			     problems_export_says(problems, "filtered")) },
		{ "by_outcome", TYPE_BOOL,
		  value_uint(filter->errors || filter->in_flight ||
			     problems_export_says(problems, "by_outcome")) },
		{ "redacted", TYPE_BOOL, value_uint(options->redact) },
		{ "left_out_start", TYPE_TIME,
		  left_out.until_us ? value_uint(left_out.from_us) : ABSENT_VALUE },
		{ "left_out_end", TYPE_TIME,
		  left_out.until_us ? value_uint(left_out.until_us) : ABSENT_VALUE },
		{ "covered_periods", TYPE_UINT,
		  value_uint(coverage.is_unknown ? MAX_COVERED_PERIODS + 1 : coverage.count) },
	};

	write_coverage(copy, &coverage);
	trace_writer_set_metadata(copy->writer,
				  &(struct metadata){ "export", NULL, items, ARRAY_SIZE(items) });
}

/* The copy is closed normally, so an event must record that the input was incomplete. */
static bool write_incomplete_source(struct trace_copy *copy, uint64_t time_us, struct error *err)
{
	struct row event = event_row("incomplete_source", 0, ABSENT_VALUE, NULL);

	event.values[COLUMN_TIME] = value_uint(time_us);
	return trace_writer_add(copy->writer, &event, err);
}

static bool finish(struct trace_copy *copy, const struct trace_problems *problems,
		   const struct export_options *options, struct error *err)
{
	struct trace_totals totals = problems_total(problems);
	uint64_t end_us =
		max_u64(copy->last_us, min_u64(totals.last_us, options->filter->until_us - 1));
	bool is_whole =
		totals.complete && !totals.foreign_rows && problems->ending == ENDED_BY_ITSELF;

	if (copy->has_failed) {
		*err = copy->failure;
		return false;
	}
	if (!summarizer_flush(copy->summarizer, UINT64_MAX, err))
		return false;
	copy_all_metadata(copy, problems->summary);
	write_threshold(copy, problems);
	write_export(copy, problems, options);
	trace_writer_set_lost(copy->writer, totals.lost);
	return (is_whole || write_incomplete_source(copy, end_us, err)) &&
	       trace_writer_finish(copy->writer, end_us, err);
}

bool export_trace(struct input *input, const struct export_options *options, struct error *err)
{
	SCOPED(trace_writer)
	writer = trace_writer_open(options->file.path ?: "-", options->file.force, err);
	struct siphash_key key;
	struct trace_copy copy = { writer, .key = options->redact ? &key : NULL,
				   .other_filters = *options->filter,
				   .min_latency_us = options->filter->min_latency_us };
	SCOPED(summarizer) summarizer = summarizer_create((struct row_sink){ copy_row, &copy });
	const struct input_consumer consumer = { .sink = { copy_row, &copy },
						 .skip = leave_out,
						 .summary = copy_summary,
						 .takes_events = true,
						 .takes_samples = true };
	bool ok;

	copy.other_filters.min_latency_us = 0;
	copy.summarizer = summarizer;
	if (!writer)
		return false;
	copy.budget = (struct disk_budget){ .path = trace_writer_destination(writer)->name,
					    .fd = trace_writer_destination(writer)->fd };
	trace_writer_set_budget(writer, &copy.budget);
	ok = (!options->redact || redact_key_load(options->key_path, &options->file, &key, err)) &&
	     input_read(input, &consumer, err) &&
	     finish(&copy, input_problems(input), options, err);
	arena_release(&copy.scratch);
	return ok;
}
