#include "tracer/capture/target/client_probes.h"

#include <inttypes.h>

static bool has_client_probe(const struct profile *profile)
{
	for (size_t i = 0; i < profile->probe_count; i++) {
		if (!strcmp(profile->probes[i].source, "client"))
			return true;
	}
	return false;
}

/* One that is listed as unavailable counts, as it is reported with its reason. */
static bool any_has_probe(const struct file_set *files, const char *name)
{
	for (size_t i = 0; i < files->count; i++) {
		if (profile_find_probe(files->items[i]->stored->profile, name))
			return true;
	}
	return false;
}

struct client_shortfall client_shortfall_find(const struct file_set *files,
					      const struct probe_choice *choice)
{
	const struct name_list *needed = &builtin_group("client")->probes;
	struct client_shortfall shortfall = { 0 };

	if (!probe_choice_has_source(choice, "client"))
		return shortfall;
	for (size_t i = 0; i < files->count; i++) {
		if (!ceph_file_has_usable_profile(files->items[i]))
			return shortfall;
		if (!shortfall.file && has_client_probe(files->items[i]->stored->profile))
			shortfall.file = files->items[i];
	}
	for (size_t i = 0; shortfall.file && i < needed->count; i++) {
		if (!any_has_probe(files, needed->items[i]))
			shortfall.probes[shortfall.count++] = needed->items[i];
	}
	return shortfall;
}

void client_shortfall_explain(const struct client_shortfall *shortfall, uint32_t pid,
			      struct error *err)
{
	SCOPED_FREE char *number = pid ? memory_printf("%" PRIu32, pid) : memory_strdup("PID");
	SCOPED_FREE char *who =
		pid ? memory_printf("process %s", number) : memory_strdup("the command");
	RELEASED_BY(buffer_release) struct buffer probes = { 0 };

	for (size_t i = 0; i < shortfall->count; i++)
		buffer_printf(&probes, "%s%s", i ? " or " : "", shortfall->probes[i]);
	error_set(err,
		  "%s has part of an Objecter in %s, but none of its files has the probe %s: its "
		  "ops may lack their start, result or end",
		  who, shortfall->file->elf->path, buffer_string(&probes));
	error_remedy(err,
		     "Make the profiles of all its files again:  cephtrace-symgen -o profiles "
		     "--pid %s",
		     number);
	error_remedy(err, "Then add:  --profiles profiles");
}
