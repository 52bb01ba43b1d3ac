#include "tracer/cmd/classic_options.h"

#include "schema/cli/log.h"
#include "tracer/capture/doctor/process_list_format.h"
#include "tracer/capture/profile_export.h"

static bool option_export_path(void *destination, const char *text, struct error *err)
{
	struct classic_options *options = destination;

	return option_string((void *)&options->export_path, text ?: options->default_export_path,
			     err);
}

#define AT(member) offsetof(struct classic_options, member)

const struct option_spec classic_option_specs[] = {
	{ "pid", 'p', "PID,...", option_numbers, AT(recording.capture.selection.pids),
	  "trace only these processes" },
	{ "timeout", 't', "SECONDS", option_seconds, AT(recording.duration_us),
	  "stop after this long; also --time" },
	{ "time", 0, "SECONDS", option_seconds, AT(recording.duration_us), NULL },
	{ "debug", 'd', NULL, option_flag, AT(recording.debug),
	  "log the files found, the probes and the hit counts" },
	{ 0 },
};

const struct option_spec classic_profile_specs[] = {
	{ "profiles", 0, "DIR", option_strings, AT(recording.capture.profiles.first),
	  "search DIR first for profiles; may be repeated" },
	{ "export-json", 'j', "[FILE]", option_export_path, 0,
	  "write the profiles that this run would use to FILE,\n"
	  "and exit; a name that ends in .json gives JSON\n"
	  "(default: TOOL_dwarf.json)" },
	{ "import-json", 'i', "FILE", option_string, AT(recording.capture.profiles.only),
	  "use only the profiles in FILE" },
	{ "list", 0, NULL, option_flag, AT(list_processes), "list the Ceph processes, and exit" },
	{ "list-embedded", 0, NULL, option_flag, AT(list_profiles),
	  "list the installed profiles, and exit" },
	{ "skip-version-check", 0, NULL, option_ignored, 0,
	  "no effect: profiles are matched by build-id" },
	{ 0 },
};

void classic_options_release(struct classic_options *options)
{
	recording_options_release(&options->recording);
}

bool classic_parse(const struct usage *usage, const struct option_set *sets,
		   const struct classic_options *options, int argc, char **argv,
		   enum exit_status *status, struct error *err)
{
	struct operands operands;

	if (!options_parse(usage, sets, argc, argv, &operands, status, err))
		return false;
	if (operands.count) {
		*status = options_misuse(usage, err, "unexpected '%s'", operands.items[0]);
		return false;
	}
	return recording_check_groups(usage, &options->recording, status, err);
}

enum exit_status classic_run(struct classic_options *options, struct error *err)
{
	const struct capture_options *capture = &options->recording.capture;
	bool ok;

	log_set_debug(options->recording.debug);
	options->recording.sinks.print.is_classic = true;
	sink_options_add(&options->recording.sinks, &print_sink);
	options->recording.capture.selection.probes.drops_background = true;
	if (options->list_processes)
		ok = process_list_print(&capture->profiles, &capture->selection.probes, false, err);
	else if (options->list_profiles)
		ok = profile_list_print(&capture->profiles, err);
	else if (options->export_path)
		ok = profile_export(capture, options->export_path, err);
	else
		return recording_run(&options->recording, err);
	return ok ? EXIT_OK : EXIT_FAILED;
}
