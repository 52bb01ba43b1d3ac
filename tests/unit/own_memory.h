/* Runs read plans on this process's own memory, with the BPF program's code and no kernel. */
#pragma once

#include "tracer/capture/plan/hit_decoder.h"

struct own_probe {
	struct profile *profile;
	struct plan *plan;
	struct hit_decoder decoder;
	struct scratch *scratch; /* holds the last hit */
	unsigned reads;		 /* that the last hit made */
};

/* ARGUMENTS is a site's `args`, and FIELDS_FORMAT gives the probe's `fields`, both in flow style.
 */
struct own_probe *own_probe_create(const char *arguments, const char *fields_format, ...)
	PRINTF_LIKE(2, 3);
void own_probe_destroy(struct own_probe *probe);
DEFINE_SCOPED(own_probe, own_probe_destroy)

/* Fires it with these values in rdi and rsi, and decodes the hit. */
const struct value *own_probe_fire(struct own_probe *probe, const void *rdi, uint64_t rsi);
