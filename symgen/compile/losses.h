/*
 * Probes that do not resolve in a binary. Their groups are lost, but the profile is still written.
 */
#pragma once

#include "symgen/compile/spec/spec.h"

struct probe_loss {
	const struct spec *spec;
	const struct probe_spec *probe;
	unsigned line;
	bool is_required; /* the probe's source is unusable, so another source must remain */
	struct error why;
};

/* A zeroed struct is empty. */
struct probe_losses {
	struct probe_loss *items;
	size_t count;
};

/* Decides whether the finished PROFILE may be written with LOSSES, and if so warns of each. */
bool losses_check(const struct probe_losses *losses, const struct profile *profile,
		  const struct spec_set *specs, struct error *err);

/* Whether PROFILE has an unavailable probe in GROUP. */
bool losses_has_group(const struct profile *profile, const char *group);
/* Counts the probes whose groups have no unavailable probe. */
size_t losses_count_usable(const struct profile *profile);
/* Appends the lost groups, as "the group a" or "the groups a, b". False if there are none. */
bool losses_name_groups(const struct profile *profile, struct buffer *out);
