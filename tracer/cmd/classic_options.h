/* What the classic tools share: their common flags, and the modes that do not trace. */
#pragma once

#include "tracer/record/recording.h"

struct classic_options {
	struct recording_options recording;
	const char *export_path;
	const char *default_export_path; /* for a bare -j */
	bool list_processes;
	bool list_profiles;
	bool summary, timers; /* osdtrace's -s and -b */
};

/* Both fill a struct classic_options. The second is for the tools that use profiles. */
extern const struct option_spec classic_option_specs[], classic_profile_specs[];

void classic_options_release(struct classic_options *options);

/* Parses the command line by SETS, which fill OPTIONS. Returns as options_parse does. */
bool classic_parse(const struct usage *usage, const struct option_set *sets,
		   const struct classic_options *options, int argc, char **argv,
		   enum exit_status *status, struct error *err);
enum exit_status classic_run(struct classic_options *options, struct error *err);
