/* All that is measured of one process. Only the sampler's thread uses this. */
#pragma once

#include "tracer/capture/sample/machine.h"

struct sample_target {
	uint32_t pid;
	uint64_t start_ticks; /* as in process_stat */
	bool is_osd;
};

/* What the samples of all processes share. */
struct sample_sources {
	struct kernel_files files;
	struct machine machine;
	struct tcp_table *tcp_tables;
	uint64_t round_ns;	   /* the last sample_sources_refresh */
	size_t max_client_threads; /* of one kind in one process, whose times are read */
};

void sample_sources_release(struct sample_sources *sources);
/* Call this before each round of sampled_process_sample. */
void sample_sources_refresh(struct sample_sources *sources);

struct sampled_process *sampled_process_create(struct sample_target target);
void sampled_process_destroy(struct sampled_process *process, struct sample_sources *sources);

/* Looks at whether the process is paused, and at the states of some of its threads. */
void sampled_process_poll(struct sampled_process *process, struct sample_sources *sources);
/*
 * Ends a period and begins the next. Returns its sample, for the caller to destroy. NULL at the
 * first call, which only begins a period, and once the process has ended.
 */
struct sample *sampled_process_sample(struct sampled_process *process,
				      struct sample_sources *sources);
