#include "tracer/cmd/classic_options.h"
#include "tracer/cmd/commands.h"

#define DEFAULT_CSV_PATH "radostrace_events.csv"

static const struct usage usage = {
	.command = "radostrace",
	.synopsis = "[OPTION...]",
	.summary = "Prints each op of every librados client on this host as it finishes.\n"
		   "Latency is in microseconds. To save a full trace, use `cephtrace record`.",
	.examples = "  radostrace -t 30\n"
		    "  radostrace -p 8120 -o ops.csv",
};

static bool option_csv_path(void *destination, const char *text, struct error *err)
{
	return option_string(destination, text ?: DEFAULT_CSV_PATH, err);
}

static const struct option_spec own_specs[] = {
	{ "output", 'o', "[FILE]", option_csv_path, offsetof(struct sink_options, csv_path),
	  "also write the ops to FILE as CSV\n(default: " DEFAULT_CSV_PATH ")" },
	{ 0 },
};

enum exit_status radostrace_main(int argc, char **argv, struct error *err)
{
	RELEASED_BY(classic_options_release) struct classic_options options = { 0 };
	const struct option_set sets[] = { { "Options", own_specs, &options.recording.sinks },
					   { NULL, classic_option_specs, &options },
					   { NULL, classic_profile_specs, &options },
					   { 0 } };
	enum exit_status status;

	options.recording.capture.selection.probes.sources = source_bit("client");
	options.default_export_path = "radostrace_dwarf.json";
	if (!classic_parse(&usage, sets, &options, argc, argv, &status, err))
		return status;
	/* The CSV sink comes first, so that its file is complete even if standard output blocks. */
	if (options.recording.sinks.csv_path)
		sink_options_add(&options.recording.sinks, &csv_sink);
	return classic_run(&options, err);
}
