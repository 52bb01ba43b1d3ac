/* Reads and validates spans, which have the same syntax in a spec and in a profile. */
#pragma once

#include "schema/profile/profile.h"
#include "schema/yaml/yaml_tree.h"

/* Copies what it keeps into ARENA. */
bool span_load(struct arena *arena, const struct yaml_node *node, struct probe_span *span,
	       struct error *err);
/* Whether SPAN fits the probes of PROFILE, and can be added to its spans. */
bool span_check(const struct profile *profile, const struct probe_span *span, struct error *err);
