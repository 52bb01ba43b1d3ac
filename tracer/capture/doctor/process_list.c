#include "tracer/capture/doctor/process_list.h"

#include <errno.h>

#include "schema/base/clock.h"
#include "schema/cli/log.h"
#include "schema/elf/ceph_version.h"
#include "tracer/assemble/assembler.h"
#include "tracer/capture/host/attach_failure.h"
#include "tracer/capture/host/procfs.h"

void process_list_release(struct process_list *survey)
{
	free(survey->processes);
	free(survey->files);
	number_list_release(&survey->crimson_pids);
	catalog_release(&survey->catalog);
	arena_release(&survey->arena);
}

static bool has_sound_profile(struct ceph_file *file)
{
	struct error err;
	const struct profile *profile = ceph_file_checked_profile(file, &err);

	if (profile && assembler_check_profile(profile, &err))
		return true;
	if (profile)
		error_wrap(&err, "cannot use profile %s", file->stored->path);
	log_error_as_warning(&err);
	return false;
}

static struct listed_file judge(struct process_list *survey, struct ceph_file *file)
{
	struct listed_file judged = { .file = file };

	for (size_t i = 0; i < survey->file_count; i++) {
		if (survey->files[i].file == file)
			return survey->files[i];
	}
	judged.is_traceable = file->stored && has_sound_profile(file);
	judged.state = judged.is_traceable  ? "yes"
		       : file->is_outdated  ? "outdated"
		       : file->stored	    ? "broken"
		       : file->out_of_reach ? "unreachable"
					    : "missing";
	if (judged.is_traceable && ceph_file_lacks_chosen_group(file, &survey->catalog.choice))
		judged.state = "partial";
	return *APPEND(survey->files, survey->file_count) = judged;
}

static bool has_only_own_probes(const struct ceph_file *file)
{
	const struct profile *profile = file->stored ? file->stored->profile : NULL;

	for (size_t i = 0; profile && i < profile->probe_count; i++) {
		if (strcmp(profile->probes[i].source, USER_SOURCE) != 0)
			return false;
	}
	return profile;
}

static const char *role_of(uint32_t pid, const struct file_set *files)
{
	static const char *const daemons[][2] = {
		{ "ceph-osd", "osd" }, { "ceph-mds", "mds" }, { "ceph-mon", "mon" },
		{ "ceph-mgr", "mgr" }, { "radosgw", "rgw" },
	};
	SCOPED_FREE char *program = procfs_program_name(pid);

	for (size_t i = 0; program && i < ARRAY_SIZE(daemons); i++) {
		if (!strcmp(program, daemons[i][0]))
			return daemons[i][1];
	}
	for (size_t i = 0; i < files->count; i++) {
		if (!has_only_own_probes(files->items[i]))
			return "client";
	}
	return "other";
}

/* An RPM can install Crimson as ceph-osd. A classic OSD always has a file to trace. */
static bool is_crimson(uint32_t pid, bool lacks_files)
{
	SCOPED_FREE char *program = procfs_program_name(pid);

	return program &&
	       (!strcmp(program, "crimson-osd") || (lacks_files && !strcmp(program, "ceph-osd")));
}

static void add_process(struct process_list *survey, uint32_t pid, const struct process_stat *stat,
			const struct file_set *files, bool is_whole)
{
	struct listed_process *process = APPEND(survey->processes, survey->process_count);
	size_t traceable = 0;

	*process = (struct listed_process){
		.pid = pid,
		.comm = arena_strdup(&survey->arena, stat->comm),
		.role = role_of(pid, files),
		.files = arena_alloc(&survey->arena, files->count, sizeof(*process->files)),
		.file_count = files->count,
	};
	process_names_find(pid, &process->names);
	for (size_t i = 0; i < files->count; i++) {
		struct ceph_file *file = files->items[i];

		process->files[i] = judge(survey, file);
		traceable += process->files[i].is_traceable;
		is_whole &= !ceph_file_lacks_chosen_group(file, &survey->catalog.choice);
		if (!process->ceph_version && !file->out_of_reach)
			process->ceph_version =
				process->files[i].is_traceable
					? file->stored->profile->ceph_version
					: ceph_version_of(file->elf, &survey->arena);
	}
	process->shortfall = client_shortfall_find(files, &survey->catalog.choice);
	is_whole &= !process->shortfall.count;
	process->traceable = traceable == files->count && is_whole ? "yes"
			     : traceable			   ? "partly"
								   : "no";
}

const char *process_list_why_empty(const struct process_list *survey)
{
	return survey->crimson_pids.count
		       ? "no Ceph client or classic OSD was found running; Crimson is not traced"
		       : "no Ceph client or OSD was found running";
}

bool process_list_take(struct process_list *survey, const struct profile_search *search,
		       const struct probe_choice *choice, struct error *err)
{
	RELEASED_BY(number_list_release) struct number_list pids = { 0 };

	*survey = (struct process_list){ 0 };
	if (!procfs_check(err) || !clock_learn_offsets(err) ||
	    !catalog_init(&survey->catalog, search, choice, err))
		return false;
	procfs_list_pids(&pids);
	for (size_t i = 0; i < pids.count; i++) {
		RELEASED_BY(file_set_release) struct file_set files = { 0 };
		uint32_t pid = (uint32_t)pids.items[i];
		struct process_stat stat;
		bool is_closed;

		if (!procfs_stat(pid, &stat) || stat.is_kernel_thread)
			continue;
		is_closed = !catalog_look_at_process(&survey->catalog, pid, &files, err) &&
			    err->code != ENOENT && err->code != ESRCH;
		if (is_closed && !survey->closed_count++) {
			attach_failure_explain_closed_process(err);
			survey->closed = *err;
		}
		if (files.count)
			add_process(survey, pid, &stat, &files, !is_closed);
		if (probe_choice_has_source(choice, "osd") &&
		    is_crimson(pid, !files.count && !is_closed))
			*APPEND(survey->crimson_pids.items, survey->crimson_pids.count) = pid;
	}
	if (survey->closed_count)
		error_wrap(&survey->closed, "%zu process%s could not be looked at",
			   survey->closed_count, survey->closed_count == 1 ? "" : "es");
	return true;
}
