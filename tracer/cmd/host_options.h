/* The options of the commands that describe this host: `list` and `doctor`. */
#pragma once

#include "schema/cli/options.h"
#include "tracer/capture/target/profile_store.h"

struct host_options {
	struct profile_search profiles;
	bool as_json;
};

/* Returns as options_parse does. */
bool host_options_parse(const struct usage *usage, int argc, char **argv,
			struct host_options *options, enum exit_status *status, struct error *err);
void host_options_release(struct host_options *options);
