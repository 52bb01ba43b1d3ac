/* cephtrace report: says what was slow in trace files, and who is to blame. */
#include "tracer/report/report.h"
#include "tracer/cmd/commands.h"
#include "tracer/input/input.h"
#include "tracer/print/output_stream.h"
#include "tracer/print/result_file.h"
#include "tracer/report/render/formats.h"

#define DEFAULT_TOP 10
#define MAX_TOP 1000

struct report_format {
	const char *name;
	void (*append)(struct buffer *out, const struct document *document);
	void (*append_verbose)(struct buffer *out, const struct document *document);
	size_t min_osds; /* list at least this many OSDs, however small --top is */
};

struct report_options {
	const struct report_format *format;
	const char *tree_path;
	uint64_t top; /* 0 unless it was given */
	bool verbose;
	struct result_file file;
	struct row_filter *filter;
};

static const struct report_format formats[] = {
	{ "text", report_append_brief_text, report_append_text, 0 },
	{ "json", report_append_json, report_append_json, 0 },
	{ "html", report_append_html, report_append_html, 200 },
};

static const struct usage usage = {
	.command = "cephtrace report",
	.synopsis = "[OPTION...] FILE...",
	.summary =
		"Says what clients experienced and when, and names the cause with its evidence.\n"
		"--verbose adds tables of OSDs, latencies, stages, and the busiest and slowest "
		"ops.\n"
		"Pass the traces of all hosts together.\n" INCOMPLETE_HELP,
	.examples =
		"  cephtrace report slow.ctrace\n"
		"  cephtrace report --osd-tree tree.txt --since '2025-03-01 09:40' host*.ctrace\n"
		"  cephtrace report --format html -o slow.html slow.ctrace",
};

static bool option_format(void *destination, const char *text, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (!strcmp(text, formats[i].name)) {
			*(const struct report_format **)destination = &formats[i];
			return true;
		}
	}
	return error_set(err, "'%s' is not a format; use text, json or html", text);
}

static bool option_top(void *destination, const char *text, struct error *err)
{
	return count_parse(text, MAX_TOP, destination, err);
}

#define AT(member) offsetof(struct report_options, member)

static const struct option_spec report_specs[] = {
	{ "format", 0, "FORMAT", option_format, AT(format), "text (the default), json or html" },
	{ "osd-tree", 0, "FILE", option_string, AT(tree_path),
	  "group OSDs by host; FILE is the output of\n`ceph osd tree`, as text or JSON" },
	{ "verbose", 'v', NULL, option_flag, AT(verbose),
	  "add all findings and the tables to the text" },
	{ "top", 0, "N", option_top, AT(top),
	  "show N rows of each table (default: 10);\nimplies --verbose" },
	{ 0 },
};

static enum exit_status write_report(const struct operands *files,
				     const struct report_options *options,
				     const struct osd_tree *tree, struct error *err)
{
	const struct input_options how = { options->filter, .each_op_once = true,
					   .drops_duplicates = true, .progress = true };
	size_t top = options->top ?: DEFAULT_TOP;
	const struct report_settings settings = { options->filter, top,
						  max_u64(top, options->format->min_osds), tree };
	SCOPED(input) input = input_open(files, &how, err);
	SCOPED(report) report = report_create(&settings);
	RELEASED_BY(document_release) struct document document = { 0 };
	RELEASED_BY(output_stream_close) struct output_stream out = { 0 };

	if (!input || !result_file_check(&options->file, files, "a report", err) ||
	    !output_stream_open(&out, options->file.path, options->file.force, err) ||
	    !report_read(report, input, &document, err))
		return input_failure(err);
	if (options->verbose || options->top)
		options->format->append_verbose(&out.buffer, &document);
	else
		options->format->append(&out.buffer, &document);
	return output_stream_finish(&out, err) ? input_conclude(input) : input_failure(err);
}

enum exit_status report_main(int argc, char **argv, struct error *err)
{
	RELEASED_BY(row_filter_release) struct row_filter filter = { 0 };
	RELEASED_BY(osd_tree_release) struct osd_tree tree = { 0 };
	struct report_options options = { formats, .filter = &filter };
	const struct option_set sets[] = {
		{ "Options", report_specs, &options },
		{ "Output", result_file_options, &options.file },
		{ "Filters", row_filter_options, &filter },
		{ 0 },
	};
	struct operands files;
	enum exit_status status;

	if (!options_parse(&usage, sets, argc, argv, &files, &status, err))
		return status;
	if (!files.count)
		return options_misuse(&usage, err, NO_INPUT_GIVEN);
	if (options.tree_path && !osd_tree_load(&tree, options.tree_path, err))
		return EXIT_FAILED;
	return write_report(&files, &options, options.tree_path ? &tree : NULL, err);
}
