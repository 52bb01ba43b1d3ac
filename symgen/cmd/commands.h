/* The commands. Each reports its own failures, counts them in the batch's inputs, and goes on. */
#pragma once

#include "symgen/cmd/batch.h"

void batch_generate(struct binary_batch *batch, const char *folder);
void batch_check(struct binary_batch *batch);
/* Prints the functions and USDT probes whose names match PATTERN. */
void batch_list(struct binary_batch *batch, const char *pattern);

struct show_request {
	const char *function; /* or a USDT probe */
	const char *path;     /* where to start; NULL for all the parameters */
	uint64_t depth;
};

/* Prints the paths that a spec could read at that function. */
void batch_show(struct binary_batch *batch, const struct show_request *request);
