/* The built-in groups of probes that a file should give, and cannot. One probe costs its group. */
#pragma once

#include "schema/elf/elf_file.h"
#include "schema/profile/profile.h"

struct lost_group {
	const char *name;
	const char *probe; /* the first that is unavailable; NULL if the profile has none of them */
	char *reason;
};

/* A zeroed struct is an empty list. */
struct lost_groups {
	struct lost_group *items;
	size_t count;
};

void lost_groups_release(struct lost_groups *groups);

/* Fails if the profile lists PROBE as unavailable, or one of its sites is not safe on this host. */
bool probe_check_available(const struct profile *profile, const struct probe *probe,
			   const struct elf_file *elf, struct error *err);

/* Adds those of PROFILE, which must fit ELF and outlive the list, whether wanted or not. */
void lost_groups_add_all(struct lost_groups *groups, const struct profile *profile,
			 const struct elf_file *elf);
/* Adds the group of PROBE, unless that is a user's own or already there. */
void lost_groups_add(struct lost_groups *groups, const struct probe *probe, const char *reason);
/* NULL if it is not lost. */
const struct lost_group *lost_groups_find(const struct lost_groups *groups, const char *name);

/* The probe and its reason, to be freed. */
char *lost_group_cause(const struct lost_group *group);
bool profile_has_group(const struct profile *profile, const char *name);
