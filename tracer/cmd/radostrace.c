/* radostrace */
#include "tracer/cmd/classic.h"
#include "tracer/cmd/commands.h"

static const struct usage usage = {
	.command = "radostrace",
	.synopsis = "[OPTION...]",
	.summary = "Prints each op of every librados client on this host as it finishes.\n"
		   "Latency is in microseconds. `cephtrace record` keeps more, and in a file.",
	.examples = "  radostrace -t 30\n"
		    "  radostrace -p 8120 -o ops.csv",
};

static const struct option_spec own_specs[] = {
	{ "output", 'o', "FILE", option_string, offsetof(struct outlet_options, csv_path),
	  "also write the ops to FILE as CSV" },
	{ 0 },
};

enum exit_status radostrace_main(int argc, char **argv, struct error *err)
{
	RELEASED_BY(classic_options_release) struct classic_options options = { 0 };
	const struct option_set sets[] = { { "Options", own_specs, &options.recording.outlet },
					   { NULL, classic_option_specs, &options },
					   { NULL, classic_profile_specs, &options },
					   { 0 } };
	enum exit_status status;

	options.recording.capture.selection.probes.sources = SOURCE_CLIENT;
	if (!classic_parse(&usage, sets, &options, argc, argv, &status, err))
		return status;
	return classic_run(&options, err);
}
