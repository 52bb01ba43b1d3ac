/* What was measured of one process in one period, on its way from the sampler to a row. */
#pragma once

#include "schema/base/arena.h"
#include "schema/base/scoped.h"
#include "schema/row/host_sample.h"
#include "tracer/capture/tcp/sockets.h"

/* Whatever is not set stays unknown. */
struct sample {
	uint32_t pid;
	uint64_t start_ticks; /* as in process_stat */
	uint64_t time_us, period_us;
	struct value measures[HOST_MEASURE_COUNT];
	struct value threads, devices, links; /* the row's columns */
	struct socket_sample sockets;	      /* which the main thread sums into `links` */
	struct arena arena;		      /* holds those lists and their text */
};

void sample_destroy(struct sample *sample);
DEFINE_SCOPED(sample, sample_destroy)

/* The row points into SAMPLE. The caller adds the host and the process's names. */
struct row sample_row(struct sample *sample);
