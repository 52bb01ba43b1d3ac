/* The built-in groups that are unavailable in a file. A group needs all of its probes. */
#pragma once

#include "schema/elf/elf_file.h"
#include "schema/profile/profile.h"

struct lost_group {
	const char *name;
	const char *probe; /* its first unavailable probe; NULL if the profile lacks the group */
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

/* Adds every lost group of PROFILE, chosen or not. PROFILE must fit ELF and outlive the list. */
void lost_groups_add_all(struct lost_groups *groups, const struct profile *profile,
			 const struct elf_file *elf);
/* Adds the group of PROBE, unless that is a user's own or already there. */
void lost_groups_add(struct lost_groups *groups, const struct probe *probe, const char *reason);
/* NULL if the group is not lost. */
const struct lost_group *lost_groups_find(const struct lost_groups *groups, const char *name);

/* "probe NAME: REASON", or only the reason. The caller frees it. */
char *lost_group_cause(const struct lost_group *group);
bool profile_has_group(const struct profile *profile, const char *name);
