/* cephtrace replay: prints the rows of trace files. */
#include "tracer/cmd/commands.h"
#include "tracer/input/input.h"
#include "tracer/print/printer.h"

struct replay_options {
	struct print_options print;
	struct input_options input;
};

static const struct usage usage = {
	.command = "cephtrace replay",
	.synopsis = "[OPTION...] FILE...",
	.summary =
		"Prints each op in the trace files once, in order of start time. From a pipe (-)\n"
		"or with --follow, prints ops in the order in which they were "
		"recorded.\n" INCOMPLETE_HELP,
	.examples = "  cephtrace replay --time --min-latency 50ms slow.ctrace\n"
		    "  cephtrace replay --format jsonl --errors host1.ctrace host2.ctrace\n"
		    "  ssh host1 sudo cephtrace record -o - -t 10 | cephtrace replay -",
};

#define AT(member) offsetof(struct replay_options, member)

static const struct option_spec replay_specs[] = {
	{ "format", 0, "FORMAT", option_print_format, AT(print.format),
	  "text (the default), csv or jsonl" },
	{ "time", 0, NULL, option_flag, AT(print.timestamps),
	  "begin each line of text with the op's start time" },
	{ "follow", 'f', NULL, option_flag, AT(input.follow),
	  "keep reading files that are being recorded,\nuntil they are closed" },
	{ "events", 0, NULL, option_flag, AT(input.events),
	  "print the recording's events, such as losses\nand gaps, instead of ops" },
	{ 0 },
};

static bool print_row(void *printer, const struct row *row, struct error *err)
{
	return printer_write(printer, row, err);
}

static void skip_row(void *printer, const struct row *row)
{
	printer_skip(printer, row);
}

static bool flush_rows(void *printer, struct error *err)
{
	return printer_flush(printer, err);
}

static enum exit_status replay(const struct operands *files, const struct replay_options *options,
			       struct error *err)
{
	SCOPED(input) input = input_open(files, &options->input, err);
	SCOPED(printer) printer = printer_create(STDOUT_FILENO, "standard output", &options->print);
	const struct input_consumer consumer = { { print_row, printer },
						 skip_row,
						 .flush = flush_rows,
						 .default_spans = DEFAULT_SPANS_HIDDEN };

	if (!input || !input_read(input, &consumer, err) || !printer_finish(printer, err))
		return input_failure(err);
	return input_conclude(input);
}

enum exit_status replay_main(int argc, char **argv, struct error *err)
{
	RELEASED_BY(row_filter_release) struct row_filter filter = { 0 };
	struct replay_options options = { .input.filter = &filter };
	const struct option_set sets[] = {
		{ "Options", replay_specs, &options },
		{ "Filters", row_filter_options, &filter },
		{ 0 },
	};
	struct operands files;
	enum exit_status status;

	if (!options_parse(&usage, sets, argc, argv, &files, &status, err))
		return status;
	if (!files.count)
		return options_misuse(&usage, err, NO_INPUT_GIVEN);
	options.input.events |= filter.tables == TABLE_BIT(TABLE_EVENT);
	if (filter.tables && filter.tables != TABLE_BIT(TABLE_EVENT) &&
	    (options.input.events || filter.tables & TABLE_BIT(TABLE_EVENT)))
		return options_misuse(
			&usage, err,
			"events and ops cannot be printed together; run replay once for each");
	if (filter.tables & TABLE_BIT(TABLE_OP_SUMMARY) &&
	    filter.tables != TABLE_BIT(TABLE_OP_SUMMARY))
		return options_misuse(
			&usage, err,
			"summaries and ops cannot be printed together; run replay once for each");
	if (filter.tables & TABLE_BIT(TABLE_HOST_SAMPLE) &&
	    filter.tables != TABLE_BIT(TABLE_HOST_SAMPLE) && options.print.format == PRINT_CSV)
		return options_misuse(
			&usage, err,
			"host samples and ops cannot share a CSV file; run replay once for each");
	options.print.in_flight = filter.in_flight;
	return replay(&files, &options, err);
}
