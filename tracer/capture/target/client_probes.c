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

/* A probe that the profile lists as unavailable counts, since it is reported separately. */
static bool any_has_probe(const struct file_set *files, const char *name)
{
	for (size_t i = 0; i < files->count; i++) {
		if (profile_find_probe(files->items[i]->stored->profile, name))
			return true;
	}
	return false;
}

struct missing_probes missing_probes_find(const struct file_set *files,
					  const struct probe_choice *choice)
{
	const struct name_list *needed = &builtin_group("client")->probes;
	struct missing_probes missing_probes = { 0 };

	if (!probe_choice_has_source(choice, "client"))
		return missing_probes;
	for (size_t i = 0; i < files->count; i++) {
		if (!ceph_file_has_usable_profile(files->items[i]))
			return missing_probes;
		if (!missing_probes.file && has_client_probe(files->items[i]->stored->profile))
			missing_probes.file = files->items[i];
	}
	for (size_t i = 0; missing_probes.file && i < needed->count; i++) {
		if (!any_has_probe(files, needed->items[i]))
			missing_probes.probes[missing_probes.count++] = needed->items[i];
	}
	return missing_probes;
}

void missing_probes_explain(const struct missing_probes *missing_probes, uint32_t pid,
			    struct error *err)
{
	SCOPED_FREE char *number = pid ? memory_printf("%" PRIu32, pid) : memory_strdup("PID");
	SCOPED_FREE char *who =
		pid ? memory_printf("process %s", number) : memory_strdup("the command");
	RELEASED_BY(buffer_release) struct buffer probes = { 0 };

	for (size_t i = 0; i < missing_probes->count; i++)
		buffer_printf(&probes, "%s%s", i ? " or " : "", missing_probes->probes[i]);
	error_set(err,
		  "%s has RADOS client code in %s, but none of its files has the probe %s: its "
		  "ops may lack their start, result or end",
		  who, missing_probes->file->elf->path, buffer_string(&probes));
	error_remedy(err,
		     "Make the profiles of all its files again:  cephtrace-symgen -o profiles "
		     "--pid %s",
		     number);
	error_remedy(err, "Then add:  --profiles profiles");
}
