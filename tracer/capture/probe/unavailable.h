/*
 * The chosen probes that a file should have, and that are not attached: symgen could not resolve
 * one, a site is unsafe, or the kernel refuses it. Each takes with it the probes whose hits would
 * make wrong rows without its own: its whole group, or for a user's probe those of its spans.
 */
#pragma once

#include "tracer/capture/target/ceph_file.h"

struct unavailable_probe {
	struct target target;	   /* where it was found out; it holds for the whole file */
	const struct probe *probe; /* NULL for a group of which the profile has none */
	const char *group;
	char *description; /* with the file's path and the reason */
	bool is_noted;	   /* in the file that is being written */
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
/* Adds PROBE, of the profile of TARGET's file, and those that need it. Warns with WHY. */
void unavailable_list_add(struct unavailable_list *list, const struct target *target,
			  const struct probe_choice *choice, const struct probe *probe,
			  struct error *why);
/* Adds the probes of TARGET's profile that have USE, and are unavailable on this host. */
void unavailable_list_add_unsafe(struct unavailable_list *list, const struct target *target,
				 const struct probe_choice *choice, enum probe_use use);
