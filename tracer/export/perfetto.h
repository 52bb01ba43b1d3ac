/*
 * A timeline in the JSON trace format that Perfetto opens.
 *
 * Each client and OSD is a process there. Slices on a thread must nest, so ops that overlap get
 * threads of their own, which are called lanes.
 */
#pragma once

#include "tracer/request/request.h"

struct perfetto;

/* Each of these appends to OUT, which the caller may empty at any time. */
struct perfetto *perfetto_begin(struct buffer *out);
void perfetto_add(struct perfetto *perfetto, const struct request *request);
/* A span is a slice. A probe's hit is an instant, as is a span of unknown latency. */
void perfetto_add_probe(struct perfetto *perfetto, const struct row *row);
void perfetto_end(struct perfetto *perfetto);
void perfetto_destroy(struct perfetto *perfetto);
DEFINE_SCOPED(perfetto, perfetto_destroy)

/* How many ops have no slice, because their start was not seen. */
uint64_t perfetto_left_out(const struct perfetto *perfetto);
