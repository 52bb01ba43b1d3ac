/* Gives the sampler a capture's processes, and turns its samples into rows with their names. */
#pragma once

#include "tracer/capture/objecters.h"
#include "tracer/capture/sample/sampler.h"
#include "tracer/capture/target/targets.h"

/* Set the first five members, and zero the rest. It does nothing before host_samples_start. */
struct host_samples {
	struct row_sink sink;
	const char *host;
	const struct targets *targets;
	struct remote_reader *reader;
	struct objecters *objecters;
	struct tcp_table *tcp_tables; /* until the sampler takes them */
	struct sampler *sampler;
	struct hash_map by_pid;
	size_t client_count;
	bool has_warned;
};

void host_samples_release(struct host_samples *samples);

/* Opens what the samples of PIDS need and could not open once privileges are dropped. */
void host_samples_prepare(struct host_samples *samples, const struct number_list *pids);
bool host_samples_start(struct host_samples *samples, struct error *err);
/* Begins to sample the new processes of the table, and stops sampling those that have ended. */
void host_samples_follow(struct host_samples *samples, const struct process_table *processes);
/* A sink that passes each row on, and learns from ops which cluster their process belongs to. */
struct row_sink host_samples_input(struct host_samples *samples);

/* Emits the finished samples, but none of a period that began at END_US or later. */
bool host_samples_emit(struct host_samples *samples, uint64_t end_us, struct error *err);
/* Ends the last period. Its samples are then ready to be emitted. */
void host_samples_finish(struct host_samples *samples);
