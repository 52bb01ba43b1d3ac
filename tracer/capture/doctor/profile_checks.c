#include "tracer/capture/doctor/profile_checks.h"

#include "tracer/capture/target/missing_profiles.h"

static const struct listed_process *find_shortfall(const struct process_list *survey)
{
	for (size_t i = 0; i < survey->process_count; i++) {
		if (survey->processes[i].shortfall.count)
			return &survey->processes[i];
	}
	return NULL;
}

static void explain_unusable(const struct ceph_file *file, struct error *finding)
{
	if (file->is_outdated) {
		ceph_file_explain_outdated(file, finding);
		return;
	}
	error_set(finding, "profile %s cannot be used", file->stored->path);
	error_remedy(finding, "Remove it, or make it again:  cephtrace-symgen -o profiles %s",
		     file->elf->path);
}

void check_profiles(struct check *check, const struct process_list *survey)
{
	RELEASED_BY(target_list_release) struct target_list missing = { 0 };
	const struct listed_process *incomplete = find_shortfall(survey);
	const struct ceph_file *unusable = NULL;
	size_t lacking_count = 0;

	for (size_t i = 0; i < survey->file_count; i++) {
		struct ceph_file *file = survey->files[i].file;

		lacking_count += !survey->files[i].is_traceable;
		if (!file->stored)
			*APPEND(missing.items, missing.count) =
				(struct target){ file, 0, file->found_in_pid };
		else if (!survey->files[i].is_traceable)
			unusable = file;
	}
	check->verdict = VERDICT_FAILED;
	if (unusable) {
		explain_unusable(unusable, &check->finding);
	} else if (missing.count) {
		missing_profiles_explain(&missing, false, &check->finding);
	} else if (incomplete) {
		client_shortfall_explain(&incomplete->shortfall, incomplete->pid, &check->finding);
	} else if (survey->process_count) {
		check->verdict = VERDICT_OK;
		error_set(&check->finding, "every process to trace has its own; there are %zu",
			  survey->process_count);
	} else {
		check->verdict = VERDICT_SKIPPED;
		error_set(&check->finding, "%s", process_list_why_empty(survey));
	}
	if (lacking_count > 1)
		error_remedy(&check->finding, "%zu files lack one in all; see:  cephtrace list",
			     lacking_count);
}

static void add_causes(const struct ceph_file *file, struct error *finding)
{
	for (size_t i = 0; i < file->lost_groups.count; i++) {
		const struct lost_group *group = &file->lost_groups.items[i];
		SCOPED_FREE char *cause = lost_group_cause(group);

		error_remedy(finding, "%s, in %s: %s", group->name, file->elf->path, cause);
	}
}

void check_groups(struct check *check, const struct process_list *survey)
{
	RELEASED_BY(buffer_release) struct buffer names = { 0 };
	bool has_profile = false, lacks_essential = false;

	for (size_t i = 0; i < builtin()->group_count; i++) {
		const char *name = builtin()->groups[i]->name;
		bool is_lost = false;

		for (size_t j = 0; j < survey->file_count; j++) {
			has_profile |= survey->files[j].is_traceable;
			is_lost |= !!lost_groups_find(&survey->files[j].file->lost_groups, name);
		}
		if (is_lost)
			buffer_printf(&names, "%s%s", names.length ? ", " : "", name);
		lacks_essential |= is_lost && builtin()->groups[i]->is_essential;
	}
	if (names.length) {
		check->verdict = lacks_essential ? VERDICT_FAILED : VERDICT_WARNING;
		error_set(&check->finding, "these are unavailable: %s", buffer_string(&names));
		error_remedy(&check->finding,
			     "See what each gives:  cephtrace record --groups help");
		for (size_t i = 0; i < survey->file_count; i++)
			add_causes(survey->files[i].file, &check->finding);
	} else if (has_profile) {
		check->verdict = VERDICT_OK;
		error_set(&check->finding, "no profile in use lacks one");
	} else {
		check->verdict = VERDICT_SKIPPED;
		error_set(&check->finding, "no running process has a profile");
	}
}
