/* The probes of one binary that do not resolve and cost their groups, but not the whole profile. */
#pragma once

#include "symgen/compile/spec/spec.h"

struct probe_loss {
	const struct spec *spec;
	const struct probe_spec *probe;
	unsigned line;
	bool is_required; /* by its source, so the profile is of use only if it has another */
	struct error why;
};

/* A zeroed struct has none. */
struct probe_losses {
	struct probe_loss *items;
	size_t count;
};

/* Decides whether the finished PROFILE may be written with LOSSES, and if so warns of each. */
bool losses_check(const struct probe_losses *losses, const struct profile *profile,
		  const struct spec_set *specs, struct error *err);

/* Whether PROFILE has an unavailable probe in GROUP. */
bool losses_has_group(const struct profile *profile, const char *group);
/* The probes that are in no such group. */
size_t losses_count_usable(const struct profile *profile);
/* Appends "the group a" or "the groups a, b". False if there are none. */
bool losses_name_groups(const struct profile *profile, struct buffer *out);
