#include "tracer/capture/doctor/process_list_format.h"
#include "tracer/cmd/commands.h"
#include "tracer/cmd/host_options.h"

static const struct usage usage = {
	.command = "cephtrace list",
	.synopsis = "[OPTION...]",
	.summary = "Lists the Ceph processes on this host, and whether each can be traced. Shows\n"
		   "each daemon's name, cluster and container or pod, and the build-id of each\n"
		   "binary or library that needs a profile.",
	.examples = "  cephtrace list\n"
		    "  cephtrace list --format json | jq -r '.[].missing_build_ids[]' | sort -u",
};

enum exit_status list_main(int argc, char **argv, struct error *err)
{
	RELEASED_BY(host_options_release) struct host_options options = { 0 };
	enum exit_status status;

	if (!host_options_parse(&usage, argc, argv, &options, &status, err))
		return status;
	return process_list_print(&options.profiles, &(struct probe_choice){ 0 }, options.as_json,
				  err)
		       ? EXIT_OK
		       : EXIT_FAILED;
}
