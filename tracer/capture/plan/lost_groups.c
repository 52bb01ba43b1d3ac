#include "tracer/capture/plan/lost_groups.h"

#include <inttypes.h>

#include "schema/profile/profile_safety.h"
#include "tracer/capture/plan/builtin.h"

#define MAX_CPUINFO_BYTES (16 << 20)

void lost_groups_release(struct lost_groups *groups)
{
	for (size_t i = 0; i < groups->count; i++)
		free(groups->items[i].reason);
	free(groups->items);
	*groups = (struct lost_groups){ 0 };
}

static bool host_offers_shadow_stacks(void)
{
	RELEASED_BY(buffer_release) struct buffer text = { 0 };
	struct error ignored;

	return !buffer_read_file(&text, "/proc/cpuinfo", MAX_CPUINFO_BYTES, &ignored) ||
	       strstr(buffer_string(&text), " user_shstk");
}

bool probe_check_available(const struct profile *profile, const struct probe *probe,
			   const struct elf_file *elf, struct error *err)
{
	if (probe->unavailable)
		return error_set(err, "%s", probe->unavailable);
	if (!probe_check_safe(profile, probe, elf, err))
		return error_remedy(err, "Make the profile again:  cephtrace-symgen -o profiles %s",
				    elf->path);
	for (size_t i = 0; i < probe->site_count; i++) {
		uint64_t offset = probe->sites[i].file_offset;

		if (site_may_break_shadow_stack(elf, offset) && host_offers_shadow_stacks())
			return error_set(
				err,
				"the instruction at offset 0x%" PRIx64
				" is a call, where a probe can crash a process that has a shadow "
				"stack, and this host supports shadow stacks",
				offset);
	}
	return true;
}

const struct lost_group *lost_groups_find(const struct lost_groups *groups, const char *name)
{
	for (size_t i = 0; i < groups->count; i++) {
		if (!strcmp(groups->items[i].name, name))
			return &groups->items[i];
	}
	return NULL;
}

void lost_groups_add(struct lost_groups *groups, const struct probe *probe, const char *reason)
{
	if (builtin_group(probe->group) && !lost_groups_find(groups, probe->group))
		*APPEND(groups->items, groups->count) =
			(struct lost_group){ probe->group, probe->name, memory_strdup(reason) };
}

bool profile_has_group(const struct profile *profile, const char *name)
{
	for (size_t i = 0; i < profile->probe_count; i++) {
		if (!strcmp(profile->probes[i].group, name))
			return true;
	}
	return false;
}

/* A profile from an older symgen lacks the groups that it did not know or could not resolve. */
static void add_omitted(struct lost_groups *groups, const struct profile *profile,
			const struct spec_header *spec)
{
	if (!spec->expected_group || !profile_has_group(profile, spec->expected_group) ||
	    (spec->expected_file && strcmp(profile->file, spec->expected_file) != 0))
		return;
	for (size_t i = 0; i < spec->group_count; i++) {
		const char *name = spec->groups[i].name;

		if (!profile_has_group(profile, name))
			*APPEND(groups->items, groups->count) = (struct lost_group){
				name, NULL, memory_strdup("the profile has none of its probes")
			};
	}
}

void lost_groups_add_all(struct lost_groups *groups, const struct profile *profile,
			 const struct elf_file *elf)
{
	struct error why;

	for (size_t i = 0; i < profile->probe_count; i++) {
		const struct probe *probe = &profile->probes[i];

		if (builtin_group(probe->group) &&
		    !probe_check_available(profile, probe, elf, &why))
			lost_groups_add(groups, probe, why.message);
	}
	for (size_t i = 0; i < builtin()->spec_count; i++)
		add_omitted(groups, profile, &builtin()->specs[i]);
}

char *lost_group_cause(const struct lost_group *group)
{
	return group->probe ? memory_printf("probe %s: %s", group->probe, group->reason)
			    : memory_strdup(group->reason);
}
