/* cephtrace report: says what was slow in trace files, and who is to blame. */
#include "tracer/cmd/commands.h"
#include "tracer/cmd/input.h"
#include "tracer/cmd/report_coverage.h"
#include "tracer/cmd/result_file.h"
#include "tracer/output/outflow.h"
#include "tracer/output/report/compose.h"
#include "tracer/output/report/formats.h"

#define DEFAULT_TOP 10
#define MOST_TOP 1000

struct report_format {
	const char *name;
	void (*append)(struct buffer *out, const struct document *document);
	size_t most_osds;
	bool has_heat;
};

struct report_options {
	const struct report_format *format;
	const char *tree_path;
	size_t top;
	struct result_file file;
	const struct row_filter *filter;
};

static const struct report_format formats[] = {
	{ "text", report_append_text, 0, false },
	{ "json", report_append_json, 0, false },
	{ "html", report_append_html, 200, true },
};

static const struct usage usage = {
	.command = "cephtrace report",
	.synopsis = "[OPTION...] FILE...",
	.summary =
		"Says which OSD or host is slow and in which stage, with the evidence, then gives\n"
		"latencies, stages, delays, time on the network, and the busiest and slowest ops.\n"
		"Give it the traces of all hosts at once. The exit status is 3 if events were "
		"lost,\n"
		"or a file is damaged or unfinished.",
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
	uint64_t top;

	if (!count_parse(text, MOST_TOP, &top, err))
		return false;
	*(size_t *)destination = top;
	return true;
}

#define AT(member) offsetof(struct report_options, member)

static const struct option_spec report_specs[] = {
	{ "format", 0, "FORMAT", option_format, AT(format), "text (the default), json or html" },
	{ "osd-tree", 0, "FILE", option_string, AT(tree_path),
	  "group OSDs by the hosts in this output of\n`ceph osd tree`, as text or JSON" },
	{ "top", 0, "N", option_top, AT(top), "show N rows of each list (default: 10)" },
	{ 0 },
};

struct collector {
	struct digest *digest;
	struct row_filter scope; /* those of the filters that choose times and points of view */
};

static bool add_row(void *context, const struct row *row, struct error *err)
{
	(void)err;
	digest_add(((struct collector *)context)->digest, row);
	return true;
}

/* To look at one pool must not make an OSD that is busy with another seem slow. */
static void add_load(void *context, const struct row *row)
{
	struct collector *collector = context;

	if (row_filter_accepts(&collector->scope, row))
		digest_add_load(collector->digest, row);
}

static void append_report(struct buffer *out, const struct report_options *options,
			  const struct digest *digest, const struct findings *findings,
			  const struct osd_tree *tree)
{
	RELEASED_BY(document_release)
	struct document document = {
		.digest = digest,
		.top = options->top,
		.most_osds = max_u64(options->top, options->format->most_osds),
	};

	compose_suspects(&document);
	compose_outcomes(&document);
	compose_stages(&document);
	compose_background(&document);
	compose_probes(&document);
	compose_latency(&document);
	compose_busiest(&document);
	compose_coverage(&document, findings, tree, !row_filter_is_empty(options->filter));
	options->format->append(out, &document);
}

static enum exit_status report(const struct operands *files, const struct report_options *options,
			       const struct osd_tree *tree, struct error *err)
{
	const struct input_options reading = { options->filter, .settle = true, .facts = true,
					       .progress = true };
	SCOPED(input) input = input_open(files, &reading, err);
	SCOPED(digest) digest = digest_create(options->top, options->format->has_heat);
	RELEASED_BY(outflow_close) struct outflow out = { 0 };
	const struct row_filter *filter = options->filter;
	struct collector collector = {
		digest, .scope = { filter->since_us, filter->until_us, .tables = filter->tables,
				   .pids = filter->pids, .osds = filter->osds }
	};
	const struct input_consumer consumer = { .sink = { add_row, &collector },
						 .skip = add_load,
						 .takes_events = true };

	if (!input || !result_file_check(&options->file, files, "a report", err) ||
	    !outflow_open(&out, options->file.path, options->file.force, err))
		return input_failure(err);
	if (input_has_one_clock(input))
		join_expect_one_clock(digest->join);
	if (!input_read(input, &consumer, err))
		return input_failure(err);
	digest_finish(digest, tree);
	append_report(&out.buffer, options, digest, input_findings(input), tree);
	return outflow_finish(&out, err) ? input_conclude(input) : input_failure(err);
}

enum exit_status report_main(int argc, char **argv, struct error *err)
{
	RELEASED_BY(row_filter_release) struct row_filter filter = { 0 };
	RELEASED_BY(osd_tree_release) struct osd_tree tree = { 0 };
	struct report_options options = { formats, .top = DEFAULT_TOP, .filter = &filter };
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
	return report(&files, &options, options.tree_path ? &tree : NULL, err);
}
