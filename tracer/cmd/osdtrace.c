#include "tracer/cmd/classic_options.h"
#include "tracer/cmd/commands.h"

static const struct usage usage = {
	.command = "osdtrace",
	.synopsis = "[OPTION...]",
	.summary = "Prints each op of every OSD on this host as it finishes, with its stages.\n"
		   "Latency is in microseconds. To save a full trace, use `cephtrace record`.",
	.examples = "  osdtrace --id 3,5 -l 50\n"
		    "  osdtrace -s -t 60",
};

static bool option_milliseconds(void *destination, const char *text, struct error *err)
{
	return duration_parse(text, 1000, destination, err);
}

#define AT(member) offsetof(struct classic_options, member)

static const struct option_spec own_specs[] = {
	{ "id", 0, "ID,...", option_numbers, AT(recording.capture.selection.osds),
	  "trace only these OSDs" },
	{ "all", 'a', NULL, option_ignored, 0, "no effect: all OSDs are traced by default" },
	{ NULL, 'x', NULL, option_ignored, 0, "no effect: all stages are shown by default" },
	{ "latency", 'l', "MILLISECONDS", option_milliseconds, AT(recording.sinks.min_latency_us),
	  "leave out ops and timers faster than this" },
	{ "summary", 's', NULL, option_flag, AT(summary),
	  "print only each OSD's latency by op size, at the\nend; uses the fewest probes" },
	{ "bluestore", 'b', NULL, option_flag, AT(timers), "also print BlueStore's own timers" },
	{ "groups", 0, "LIST", option_groups, AT(recording.capture.selection.probes),
	  "add or drop groups of probes; 'help' lists them" },
	{ 0 },
};

enum exit_status osdtrace_main(int argc, char **argv, struct error *err)
{
	RELEASED_BY(classic_options_release) struct classic_options options = { 0 };
	const struct option_set sets[] = { { "Options", own_specs, &options },
					   { NULL, classic_option_specs, &options },
					   { NULL, classic_profile_specs, &options },
					   { 0 } };
	struct probe_choice *probes = &options.recording.capture.selection.probes;
	enum exit_status status;

	probes->sources = source_bit("osd");
	options.recording.sinks.print.format = PRINT_OSDTRACE;
	options.default_export_path = "osdtrace_dwarf.json";
	if (!classic_parse(&usage, sets, &options, argc, argv, &status, err))
		return status;
	/* These come after --groups, so that the order of the flags does not matter. */
	if (options.timers && !option_groups(probes, "timers", err))
		return EXIT_FAILED;
	if (options.summary) {
		probes->drops_defaults = true;
		options.recording.sinks.print.format = PRINT_SIZE_SUMMARY;
	}
	return classic_run(&options, err);
}
