#include "tracer/capture/plan/probe_choice.h"

#include <string.h>

static const struct {
	const char *name;
	enum probe_source source;
} sources[] = {
	{ "client", SOURCE_CLIENT }, { "osd", SOURCE_OSD },	   { "kernel", SOURCE_KERNEL },
	{ "mds", SOURCE_MDS },	     { USER_SOURCE, SOURCE_USER },
};

static const struct group {
	const char *name;
	enum probe_source source;
	enum probe_use by_default;
	bool is_essential;
	const char *gives, *costs;
} groups[] = {
	{ "client", SOURCE_CLIENT, USE_ALWAYS, true, "the ops of librados clients",
	  "3 hits an op" },
	{ "timeline", SOURCE_OSD, USE_ALWAYS, true,
	  "each request of an OSD, with its stages, delays and replicas",
	  "1 hit a request; a write to 3 copies is 5 requests" },
	{ "in_flight", SOURCE_OSD, USE_ALWAYS, false, "ops that are stuck, while they are",
	  "1 hit a request" },
	{ "errors", SOURCE_OSD, USE_ALWAYS, false,
	  "the results of ops that fail early, and which ops were dropped",
	  "1 hit for each op that fails or changes nothing" },
	{ "store", SOURCE_OSD, USE_ALWAYS, false,
	  "BlueStore's stages of a write, and a replica's transaction ops",
	  "3 or 4 hits a transaction, on each OSD" },
	{ "ec", SOURCE_OSD, USE_ALWAYS, false, "each shard's round trip in erasure-coded pools",
	  "1 or 2 hits an op in those pools" },
	{ "untracked", SOURCE_OSD, USE_ON_DEMAND, false,
	  "the stages in an OSD that has osd_enable_op_tracker=false", "3 to 8 hits a request" },
	{ "results", SOURCE_OSD, USE_NEVER, false, "every op's result, exactly as it was sent",
	  "1 hit an op" },
	{ "timers", SOURCE_OSD, USE_NEVER, false, "BlueStore's own timers, reads included",
	  "about 5 hits, and as many rows, for each read or transaction" },
	{ "scrub", SOURCE_OSD, USE_NEVER, false, "when each PG was scrubbed, as spans",
	  "a few hits a PG, and for each chunk of its objects" },
	{ "recovery", SOURCE_OSD, USE_NEVER, false,
	  "when each object was recovered or backfilled, as spans", "a few hits an object" },
	{ "kernel", SOURCE_KERNEL, USE_ALWAYS, true, "the kernel client's requests to OSDs",
	  "2 kprobe hits a request" },
	{ "mds", SOURCE_MDS, USE_ALWAYS, true, "the kernel client's requests to an MDS",
	  "4 or 5 kprobe hits a request, and 1 for any other message" },
	{ "mds_daemon", SOURCE_USER, USE_NEVER, false, "each request in ceph-mds, as a span",
	  "a few hits a request" },
};

/* Calls TAKE_WORD for each word of a list that has commas between. */
static bool each_word(struct probe_choice *choice, const char *text,
		      bool (*take_word)(struct probe_choice *, const char *, struct error *),
		      struct error *err)
{
	SCOPED_FREE char *copy = memory_strdup(text);
	char *rest, *word = strtok_r(copy, ", ", &rest);

	if (!word)
		return error_set(err, "the list is empty");
	for (; word; word = strtok_r(NULL, ", ", &rest)) {
		if (!take_word(choice, word, err))
			return false;
	}
	return true;
}

static bool take_source(struct probe_choice *choice, const char *word, struct error *err)
{
	RELEASED_BY(buffer_release) struct buffer names = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		if (!strcmp(sources[i].name, word)) {
			choice->sources |= sources[i].source;
			return true;
		}
		buffer_printf(&names, "%s%s", i ? ", " : "", sources[i].name);
	}
	return error_set(err, "'%s' is not a source: use %s", word, buffer_string(&names));
}

static size_t find_group(const char *name)
{
	size_t index = 0;

	while (index < ARRAY_SIZE(groups) && strcmp(groups[index].name, name) != 0)
		index++;
	return index;
}

static struct own_group *find_own(const struct probe_choice *choice, const char *name)
{
	for (size_t i = 0; i < choice->own_count; i++) {
		if (!strcmp(choice->own[i].name, name))
			return &choice->own[i];
	}
	return NULL;
}

static void take_own(struct probe_choice *choice, const char *name, bool drops)
{
	struct own_group *own = find_own(choice, name);

	if (!own) {
		own = APPEND(choice->own, choice->own_count);
		own->name = memory_strdup(name);
	}
	own->wish = drops ? OWN_DROPPED : OWN_ADDED;
}

void probe_choice_release(struct probe_choice *choice)
{
	while (choice->own_count)
		free(choice->own[--choice->own_count].name);
	free(TAKE(choice->own));
}

static bool take_group(struct probe_choice *choice, const char *word, struct error *err)
{
	bool drops = *word == '-', has_sign = drops || *word == '+';
	size_t index = find_group(word + has_sign);

	if (!strcmp(word, "help"))
		return choice->wants_help = true;
	if (!strcmp(word, "minimal")) {
		choice->added = 0;
		for (size_t i = 0; i < choice->own_count; i++)
			choice->own[i].wish = OWN_DEFAULT;
		probe_choice_drop_defaults(choice);
		return true;
	}
	if (index == ARRAY_SIZE(groups)) {
		take_own(choice, word + has_sign, drops);
		return true;
	}
	if (drops && groups[index].is_essential)
		return error_set(err, "there are no rows without '%s'; use --source instead",
				 groups[index].name);
	choice->named |= 1u << index;
	*(drops ? &choice->dropped : &choice->added) |= 1u << index;
	*(drops ? &choice->added : &choice->dropped) &= ~(1u << index);
	return true;
}

bool option_sources(void *destination, const char *text, struct error *err)
{
	return each_word(destination, text, take_source, err);
}

bool option_groups(void *destination, const char *text, struct error *err)
{
	return each_word(destination, text, take_group, err);
}

void probe_choice_drop_defaults(struct probe_choice *choice)
{
	choice->dropped = ~0u;
	choice->drops_own = true;
}

void probe_choice_lose(struct probe_choice *choice, const char *group)
{
	choice->lost |= 1u << find_group(group);
}

static bool is_own(const struct probe *probe)
{
	return !strcmp(probe->source, USER_SOURCE) && !probe_is_built_in(probe);
}

/* Adds the names of the probes in GROUP, or without one of all groups, that are users' own. */
static void gather_own(const struct profile_list *profiles, const char *group,
		       struct name_list *names)
{
	for (size_t i = 0; i < profiles->count; i++) {
		for (size_t j = 0; j < profiles->items[i]->probe_count; j++) {
			const struct probe *probe = &profiles->items[i]->probes[j];
			const char *name = group ? probe->name : probe->group;

			if (is_own(probe) && (!group || !strcmp(probe->group, group)) &&
			    !name_list_contains(names, name))
				*APPEND(names->items, names->count) = name;
		}
	}
}

static void name_list_release(struct name_list *names)
{
	free((void *)names->items);
}

static bool check_source(const struct probe_choice *choice, const char *group,
			 enum probe_source source, struct error *err)
{
	RELEASED_BY(buffer_release) struct buffer needed = { 0 }, chosen = { 0 };

	if (probe_choice_has_source(choice, source))
		return true;
	probe_choice_describe_sources(&(struct probe_choice){ .sources = source }, &needed);
	probe_choice_describe_sources(choice, &chosen);
	return error_set(err, "'%s' needs the source %s, but only %s is traced", group,
			 buffer_string(&needed), buffer_string(&chosen));
}

bool probe_choice_needs_profiles(const struct probe_choice *choice)
{
	return choice->own_count ||
	       (choice->wants_help && probe_choice_has_source(choice, SOURCE_USER));
}

bool probe_choice_check(const struct probe_choice *choice, const struct profile_list *profiles,
			struct error *err)
{
	RELEASED_BY(name_list_release) struct name_list own = { 0 };

	gather_own(profiles, NULL, &own);
	for (size_t i = 0; i < choice->own_count; i++) {
		const char *name = choice->own[i].name;

		if (!name_list_contains(&own, name))
			return error_set(err, "'%s' is not a group; --groups help lists them",
					 name);
		if (!check_source(choice, name, SOURCE_USER, err))
			return false;
	}
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		if ((choice->named & 1u << i) &&
		    !check_source(choice, groups[i].name, groups[i].source, err))
			return false;
	}
	return true;
}

bool probe_choice_has_source(const struct probe_choice *choice, enum probe_source source)
{
	return !choice->sources || (choice->sources & source);
}

static enum probe_use group_use(const struct probe_choice *choice, size_t index)
{
	if (!probe_choice_has_source(choice, groups[index].source) || (choice->lost & 1u << index))
		return USE_NEVER;
	if (groups[index].is_essential || (choice->added & 1u << index))
		return USE_ALWAYS;
	return choice->dropped & 1u << index ? USE_NEVER : groups[index].by_default;
}

enum probe_use probe_choice_group_use(const struct probe_choice *choice, const char *group)
{
	size_t index = find_group(group);

	return index < ARRAY_SIZE(groups) ? group_use(choice, index) : USE_NEVER;
}

bool probe_choice_asks_for(const struct probe_choice *choice, const char *group)
{
	size_t index = find_group(group);

	return index < ARRAY_SIZE(groups) && (choice->added & 1u << index);
}

bool probe_is_built_in(const struct probe *probe)
{
	return find_group(probe->group) < ARRAY_SIZE(groups);
}

const char *probe_group_name(size_t index)
{
	return index < ARRAY_SIZE(groups) ? groups[index].name : NULL;
}

enum probe_source probe_group_source(const char *group)
{
	size_t index = find_group(group);

	return index < ARRAY_SIZE(groups) ? groups[index].source : SOURCE_USER;
}

const char *probe_group_gives(const char *group)
{
	size_t index = find_group(group);

	return index < ARRAY_SIZE(groups) ? groups[index].gives : "its rows";
}

bool probe_group_is_essential(const char *group)
{
	size_t index = find_group(group);

	return index < ARRAY_SIZE(groups) && groups[index].is_essential;
}

enum probe_use probe_choice_use(const struct probe_choice *choice, const struct probe *probe)
{
	const struct own_group *own = find_own(choice, probe->group);

	if (!is_own(probe))
		return probe_choice_group_use(choice, probe->group);
	if (!probe_choice_has_source(choice, SOURCE_USER))
		return USE_NEVER;
	if (own && own->wish != OWN_DEFAULT)
		return own->wish == OWN_ADDED ? USE_ALWAYS : USE_NEVER;
	return choice->drops_own ? USE_NEVER : USE_ALWAYS;
}

void probe_choice_describe_sources(const struct probe_choice *choice, struct buffer *out)
{
	const char *separator = "";

	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		if (probe_choice_has_source(choice, sources[i].source)) {
			buffer_printf(out, "%s%s", separator, sources[i].name);
			separator = ",";
		}
	}
}

void probe_choice_describe(const struct probe_choice *choice, struct buffer *out)
{
	const char *separator = "";

	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		if (group_use(choice, i) != USE_NEVER) {
			buffer_printf(out, "%s%s", separator, groups[i].name);
			separator = ",";
		}
	}
}

static void describe_own(const struct profile_list *profiles, struct buffer *out)
{
	RELEASED_BY(name_list_release) struct name_list own = { 0 };

	gather_own(profiles, NULL, &own);
	for (size_t i = 0; i < own.count; i++) {
		RELEASED_BY(name_list_release) struct name_list probes = { 0 };

		gather_own(profiles, own.items[i], &probes);
		buffer_printf(out, "%-10s %-11syour own:", own.items[i], "on");
		for (size_t j = 0; j < probes.count; j++)
			buffer_printf(out, "%s %s", j ? "," : "", probes.items[j]);
		buffer_append_char(out, '\n');
	}
}

void probe_groups_describe(const struct probe_choice *choice, const struct profile_list *profiles,
			   struct buffer *out)
{
	static const char *const defaults[] = {
		[USE_NEVER] = "off", [USE_ON_DEMAND] = "if needed", [USE_ALWAYS] = "on"
	};

	buffer_printf(out, "%-11s%-11s%s\n", "GROUP", "DEFAULT", "GIVES, AND COSTS");
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		if (!probe_choice_has_source(choice, groups[i].source))
			continue;
		buffer_printf(out, "%-11s%-11s%s\n%22s%s\n", groups[i].name,
			      groups[i].is_essential ? "always" : defaults[groups[i].by_default],
			      groups[i].gives, "", groups[i].costs);
	}
	if (probe_choice_has_source(choice, SOURCE_USER))
		describe_own(profiles, out);
	buffer_append_string(
		out, "\nNAME or +NAME adds a group, -NAME drops it, and 'minimal' drops all "
		     "that can be dropped:\n"
		     "  --groups results,-store\n"
		     "  --groups minimal,in_flight\n");
}
