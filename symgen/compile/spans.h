/* Compiles the spans of a spec whose probes a binary has. */
#pragma once

#include "symgen/compile/spec/spec.h"

/*
 * Adds the spans of SPEC to PROFILE, which has room for them and has the spec's probes. It removes
 * the probes that only serve spans which are left out.
 */
bool spans_compile(const struct spec *spec, struct profile *profile, struct error *err);

bool span_is_in_lost_group(const struct spec *spec, const struct probe_span *span,
			   const struct profile *profile);
/* Whether SPAN's group is lost, or optional probes are missing that SPAN cannot work without. */
bool span_can_be_left_out(const struct spec *spec, const struct probe_span *span,
			  const struct profile *profile);
/* Whether the probe NAME is in a span of SPEC, but only in those that can be left out. */
bool spans_leave_out_probe(const struct spec *spec, const char *name,
			   const struct profile *profile);
