/* cephtrace info: counts the rows of a trace file, and describes it. */
#include <errno.h>
#include <stdio.h>

#include "schema/cli/log.h"
#include "tracer/cmd/commands.h"
#include "tracer/input/input.h"
#include "tracer/print/info_format.h"
#include "tracer/print/printer.h"
#include "tracer/store/codec/metadata_set.h"

static const struct usage usage = {
	.command = "cephtrace info",
	.synopsis = "[OPTION...] FILE",
	.summary = "Describes a trace: its contents, how it was recorded, the tracer's CPU and\n"
		   "memory use, and any missing data. FILE may be - for standard "
		   "input.\n" INCOMPLETE_HELP,
	.examples = "  cephtrace info slow.ctrace\n"
		    "  cephtrace info --format json slow.ctrace | jq .lost",
};

static const struct option_spec info_specs[] = {
	{ "format", 0, "FORMAT", option_json, 0, "text (the default) or json" },
	{ 0 },
};

static bool count_row(void *context, const struct row *row, struct error *err)
{
	struct row_counts *counts = context;
	uint64_t time_us = row_time_us(row);
	size_t state = 0;

	(void)err;
	if (row->table == TABLE_HOST_SAMPLE) {
		counts->host_samples++;
		return true;
	}
	if (row_is_by_default(row)) {
		counts->background_spans++;
		return true;
	}
	counts->rows++;
	counts->by_table[row->table]++;
	if (!table_is_op(row->table))
		return true;
	if (time_us && (!counts->first_us || time_us < counts->first_us))
		counts->first_us = time_us;
	counts->last_us = max_u64(counts->last_us, time_us);
	while (state < COUNTED_STATE_COUNT - 1 &&
	       !value_is_text(&row->values[COLUMN_STATE], counted_states[state]))
		state++;
	counts->by_state[state]++;
	return true;
}

static bool count_summary(void *context, const struct op_summary *summary, struct error *err)
{
	struct row_counts *counts = context;

	(void)err;
	counts->summarized += summary->ops;
	counts->first_us = min_u64(counts->first_us ?: UINT64_MAX, summary->first_start_us);
	counts->last_us = max_u64(counts->last_us, summary->slowest_at_us);
	return true;
}

static void warn_of_full_lists(const struct trace_segment *segment)
{
	for (size_t i = 0; i + MAX_METADATA_PER_KIND <= segment->metadata_count; i++) {
		size_t alike = 0;

		for (size_t j = i; j < segment->metadata_count; j++)
			alike += !strcmp(segment->metadata[i].kind, segment->metadata[j].kind);
		if (alike == MAX_METADATA_PER_KIND)
			log_warning("a trace keeps only the last %d entries under '%s', so "
				    "earlier ones may be missing",
				    MAX_METADATA_PER_KIND, segment->metadata[i].kind);
	}
}

static enum exit_status describe(const struct operands *files, bool json, struct error *err)
{
	struct row_filter everything = { 0 };
	const struct input_options options = { &everything, .each_op_once = true };
	SCOPED(input) input = input_open(files, &options, err);
	RELEASED_BY(buffer_release) struct buffer out = { 0 };
	struct row_counts counts = { 0 };
	const struct input_consumer consumer = { .sink = { count_row, &counts },
						 .summary = count_summary,
						 .takes_samples = true };

	if (!input || !input_read(input, &consumer, err))
		return input_failure(err);
	if (json)
		info_append_json(&out, &counts, input_problems(input));
	else
		info_append_text(&out, &counts, input_problems(input));
	if (fwrite(out.bytes, 1, out.length, stdout) != out.length || fflush(stdout) != 0) {
		error_errno(err, errno, "cannot write to standard output");
		return input_failure(err);
	}
	for (size_t i = 0; i < input_problems(input)->summary->segment_count; i++)
		warn_of_full_lists(input_problems(input)->summary->segments[i]);
	return input_warn(input);
}

enum exit_status info_main(int argc, char **argv, struct error *err)
{
	bool json = false;
	const struct option_set sets[] = { { "Options", info_specs, &json }, { 0 } };
	struct operands files;
	enum exit_status status;

	if (!options_parse(&usage, sets, argc, argv, &files, &status, err))
		return status;
	if (files.count != 1)
		return options_misuse(&usage, err, "name one trace file, or - for standard input");
	return describe(&files, json, err);
}
