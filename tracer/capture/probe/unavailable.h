/*
 * The chosen probes that a file should have but that are not attached: symgen could not resolve the
 * probe, a site is unsafe, or the kernel refuses it. Probes that would make wrong rows without it
 * are dropped too: the rest of its group, or for a user's probe the others in its spans.
 */
#pragma once

#include "tracer/capture/target/ceph_file.h"

struct unavailable_probe {
	struct target target;	   /* where the probe first failed; applies to the whole file */
	const struct probe *probe; /* NULL if the profile has no probe of the group */
	const char *group;
	char *description; /* with the file's path and the reason */
	bool is_noted;	   /* its event is in the current trace file */
};

/* A zeroed struct is an empty list. */
struct unavailable_list {
	struct unavailable_probe *items;
	size_t count;
};

void unavailable_list_release(struct unavailable_list *list);

void unavailable_list_drop_retired(struct unavailable_list *list);

bool unavailable_list_has(const struct unavailable_list *list, const struct ceph_file *file,
			  const struct probe *probe);
/* Adds PROBE, which is in TARGET's profile, and the probes that need it. Warns with WHY. */
void unavailable_list_add(struct unavailable_list *list, const struct target *target,
			  const struct probe_choice *choice, const struct probe *probe,
			  struct error *why);
/* Adds the probes of TARGET's profile whose use is USE, and that are unavailable on this host. */
void unavailable_list_add_unsafe(struct unavailable_list *list, const struct target *target,
				 const struct probe_choice *choice, enum probe_use use);
