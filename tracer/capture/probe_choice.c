#include "tracer/capture/probe_choice.h"

#include <string.h>

static const struct {
	const char *name;
	enum probe_source source;
} sources[] = {
	{ "client", SOURCE_CLIENT },
	{ "osd", SOURCE_OSD },
	{ "kernel", SOURCE_KERNEL },
	{ "mds", SOURCE_MDS },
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
	{ "kernel", SOURCE_KERNEL, USE_ALWAYS, true, "the kernel client's requests to OSDs",
	  "2 kprobe hits a request" },
	{ "mds", SOURCE_MDS, USE_ALWAYS, true, "the kernel client's requests to an MDS",
	  "4 or 5 kprobe hits a request, and 1 for any other message" },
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

static bool take_group(struct probe_choice *choice, const char *word, struct error *err)
{
	bool drops = *word == '-', has_sign = drops || *word == '+';

	if (!strcmp(word, "help"))
		return choice->wants_help = true;
	if (!strcmp(word, "minimal")) {
		choice->added = 0;
		probe_choice_drop_defaults(choice);
		return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		if (strcmp(groups[i].name, word + has_sign) != 0)
			continue;
		if (drops && groups[i].is_essential)
			return error_set(err,
					 "there are no rows without '%s'; use --source instead",
					 groups[i].name);
		choice->named |= 1u << i;
		*(drops ? &choice->dropped : &choice->added) |= 1u << i;
		*(drops ? &choice->added : &choice->dropped) &= ~(1u << i);
		return true;
	}
	return error_set(err, "'%s' is not a group; --groups help lists them", word);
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
}

bool probe_choice_check(const struct probe_choice *choice, struct error *err)
{
	RELEASED_BY(buffer_release) struct buffer needed = { 0 }, chosen = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		if (!(choice->named & 1u << i) || probe_choice_has_source(choice, groups[i].source))
			continue;
		probe_choice_describe_sources(&(struct probe_choice){ .sources = groups[i].source },
					      &needed);
		probe_choice_describe_sources(choice, &chosen);
		return error_set(err, "'%s' needs the source %s, but only %s is traced",
				 groups[i].name, buffer_string(&needed), buffer_string(&chosen));
	}
	return true;
}

bool probe_choice_has_source(const struct probe_choice *choice, enum probe_source source)
{
	return !choice->sources || (choice->sources & source);
}

static enum probe_use group_use(const struct probe_choice *choice, size_t index)
{
	if (!probe_choice_has_source(choice, groups[index].source))
		return USE_NEVER;
	if (groups[index].is_essential || (choice->added & 1u << index))
		return USE_ALWAYS;
	return choice->dropped & 1u << index ? USE_NEVER : groups[index].by_default;
}

enum probe_use probe_choice_use(const struct probe_choice *choice, const struct probe *probe)
{
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		if (!strcmp(groups[i].name, probe->group))
			return group_use(choice, i);
	}
	return USE_NEVER;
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

void probe_groups_describe(const struct probe_choice *choice, struct buffer *out)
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
	buffer_append_string(
		out, "\nNAME or +NAME adds a group, -NAME drops it, and 'minimal' drops all "
		     "that can be dropped:\n"
		     "  --groups results,-store\n"
		     "  --groups minimal,in_flight\n");
}
