/* Which probes a recording uses: --source and --groups. */
#pragma once

#include "schema/cli/option_values.h"
#include "schema/profile/profile.h"

enum probe_source {
	SOURCE_CLIENT = 1,
	SOURCE_OSD = 2,
	SOURCE_KERNEL = 4,
	SOURCE_MDS = 8,
	SOURCE_USER = 16,
};

#define SOURCES_IN_FILES (SOURCE_CLIENT | SOURCE_OSD | SOURCE_USER)

enum probe_use {
	USE_NEVER,
	USE_ON_DEMAND, /* only in a process that turns out to need it */
	USE_ALWAYS,
};

/* A group that only a profile knows of. */
struct own_group {
	char *name;
	enum {
		OWN_DEFAULT,
		OWN_ADDED,
		OWN_DROPPED,
	} wish;
};

/* A zeroed choice is every source with its default groups. */
struct probe_choice {
	unsigned sources; /* enum probe_source bits, or 0 */
	unsigned added;	  /* a bit for each group; it overrules `dropped` */
	unsigned dropped;
	unsigned named;		 /* the groups that the user wrote, with either sign */
	unsigned lost;		 /* it overrules all else */
	bool one_source_will_do; /* of the kernel's that are in `sources` */
	bool wants_help;
	struct own_group *own; /* those that were named; any other follows `drops_own` */
	size_t own_count;
	bool drops_own;
};

void probe_choice_release(struct probe_choice *choice);

/* Option parsers for a struct probe_choice. They may be repeated, and the last word wins. */
bool option_sources(void *destination, const char *text, struct error *err);
bool option_groups(void *destination, const char *text, struct error *err);

/* As 'minimal', but keeps the groups that were added. */
void probe_choice_drop_defaults(struct probe_choice *choice);
void probe_choice_lose(struct probe_choice *choice, const char *group);
/* Whether the next two need the profiles, all loaded. If not, the list may be empty. */
bool probe_choice_needs_profiles(const struct probe_choice *choice);
/* Fails if a group was named that does not exist, or whose source is not chosen. */
bool probe_choice_check(const struct probe_choice *choice, const struct profile_list *profiles,
			struct error *err);
/* The text of `--groups help`, for the sources in use. */
void probe_groups_describe(const struct probe_choice *choice, const struct profile_list *profiles,
			   struct buffer *out);

bool probe_choice_has_source(const struct probe_choice *choice, enum probe_source source);
enum probe_use probe_choice_use(const struct probe_choice *choice, const struct probe *probe);
/* The same for a group of the table. */
enum probe_use probe_choice_group_use(const struct probe_choice *choice, const char *group);
/* Whether an option added GROUP, whatever its default. */
bool probe_choice_asks_for(const struct probe_choice *choice, const char *group);
/* Whether its group is in the table. */
bool probe_is_built_in(const struct probe *probe);
/* The groups of the table in turn, then NULL. */
const char *probe_group_name(size_t index);
enum probe_source probe_group_source(const char *group);
/* As `--groups help` words it. */
const char *probe_group_gives(const char *group);
/* Whether its source makes no rows without GROUP. */
bool probe_group_is_essential(const char *group);
/* The sources in use, with commas between. */
void probe_choice_describe_sources(const struct probe_choice *choice, struct buffer *out);
/* The groups in use, with commas between. */
void probe_choice_describe(const struct probe_choice *choice, struct buffer *out);
