/* Which probes a recording uses: --source and --groups. */
#pragma once

#include "schema/cli/option_values.h"
#include "tracer/capture/plan/builtin.h"

/* A group that --groups names. It is built in, or else a user's own that only a profile has. */
struct named_group {
	char *name;
	bool is_added; /* or else dropped */
};

/* A zeroed choice is every source with its default groups. */
struct probe_choice {
	unsigned sources;	 /* a source_bit for each, or 0 for all */
	bool one_source_will_do; /* of the kernel's that are in `sources` */
	struct named_group *named;
	size_t named_count;
	bool drops_defaults; /* the groups that are neither essential nor added */
	uint64_t lost;	     /* a group_bit for each group that is off, whatever else holds */
	bool wants_help;
};

void probe_choice_release(struct probe_choice *choice);

/* Option parsers for a struct probe_choice. They may be repeated, and the last word wins. */
bool option_sources(void *destination, const char *text, struct error *err);
bool option_groups(void *destination, const char *text, struct error *err);

/* Whether the next two need the profiles, all loaded. If not, the list may be empty. */
bool probe_choice_needs_profiles(const struct probe_choice *choice);
/* Fails if a group was named that does not exist, or whose source is not chosen. */
bool probe_choice_check(const struct probe_choice *choice, const struct profile_list *profiles,
			struct error *err);
/* The text of `--groups help`, for the chosen sources. */
void probe_groups_describe(const struct probe_choice *choice, const struct profile_list *profiles,
			   struct buffer *out);
/* What --help says of --source, to be freed. */
char *probe_sources_help(void);

bool probe_choice_has_source(const struct probe_choice *choice, const char *source);
/* Whether any chosen source has its probes in files, and not in the kernel. */
bool probe_choice_wants_files(const struct probe_choice *choice);
enum probe_use probe_choice_use(const struct probe_choice *choice, const struct probe *probe);
/* The same for a built-in group. */
enum probe_use probe_choice_group_use(const struct probe_choice *choice, const char *name);
/* Whether an option added GROUP, whatever its default. */
bool probe_choice_asks_for(const struct probe_choice *choice, const char *group);
/* The built-in groups in use, with commas between them. */
void probe_choice_describe(const struct probe_choice *choice, struct buffer *out);
