/*
 * The sampler makes a sample of each of its processes at every whole second of the wall clock, and
 * polls their states in between. It needs no probe.
 *
 * It has a thread of its own. So a blocked write of the trace leaves no hole in the samples, and a
 * kernel file that blocks costs no hits.
 */
#pragma once

#include "tracer/capture/sample/sampled_process.h"

/* The thread has the capabilities that the caller has at this moment. It takes TCP_TABLES. */
struct sampler *sampler_create(struct tcp_table *tcp_tables, struct error *err);
void sampler_destroy(struct sampler *sampler);

/* Begins the first period of the process at once. Its pid must not be in the sampler. */
void sampler_add(struct sampler *sampler, struct sample_target target);
void sampler_remove(struct sampler *sampler, uint32_t pid);
/* Ends the last period. False if the thread is blocked, and so gave no last samples. */
bool sampler_finish(struct sampler *sampler);

/* The oldest finished sample, for the caller to destroy, or NULL. */
struct sample *sampler_take(struct sampler *sampler);
