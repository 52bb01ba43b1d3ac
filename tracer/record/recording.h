/* Runs one recording from start to end, for `record` and the classic tools. */
#pragma once

#include "tracer/capture/capture.h"
#include "tracer/record/sink.h"

struct recording_options {
	struct capture_options capture;
	struct sink_options sinks;
	const char *host_name; /* NULL for the classic tools, which print none */
	uint64_t duration_us;  /* or 0 for no limit */
	bool takes_samples;
	bool debug;
};

void recording_options_release(struct recording_options *options);

/* Handles `--groups help`, and rejects invalid groups. Returns as options_parse does. */
bool recording_check_groups(const struct usage *usage, const struct recording_options *options,
			    enum exit_status *status, struct error *err);

enum exit_status recording_run(const struct recording_options *options, struct error *err);
