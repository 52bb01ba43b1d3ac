#include "tracer/capture/doctor/process_list.h"

#include <errno.h>

#include "schema/base/clock.h"
#include "schema/cli/log.h"
#include "schema/elf/ceph_version.h"
#include "tracer/assemble/assembler.h"
#include "tracer/capture/host/attach_failure.h"
#include "tracer/capture/host/procfs.h"

void process_list_release(struct process_list *list)
{
	free(list->processes);
	free(list->files);
	number_list_release(&list->crimson_pids);
	catalog_release(&list->catalog);
	arena_release(&list->arena);
}

static bool has_valid_profile(struct ceph_file *file)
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

static struct listed_file check_file(struct process_list *list, struct ceph_file *file)
{
	struct listed_file listed = { .file = file };

	for (size_t i = 0; i < list->file_count; i++) {
		if (list->files[i].file == file)
			return list->files[i];
	}
	listed.is_traceable = file->stored && has_valid_profile(file);
	listed.state = listed.is_traceable  ? "yes"
		       : file->is_outdated  ? "outdated"
		       : file->stored	    ? "broken"
		       : file->out_of_reach ? "unreachable"
					    : "missing";
	if (listed.is_traceable && ceph_file_lacks_chosen_group(file, &list->catalog.choice))
		listed.state = "partial";
	return *APPEND(list->files, list->file_count) = listed;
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

static const char *role_of(const char *program, const struct file_set *files)
{
	static const char *const daemons[][2] = {
		{ "ceph-osd", "osd" }, { "ceph-mds", "mds" }, { "ceph-mon", "mon" },
		{ "ceph-mgr", "mgr" }, { "radosgw", "rgw" },
	};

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

/* An RPM can install Crimson as ceph-osd. Unlike a classic OSD, it has no file to trace. */
static bool is_crimson(const char *program, bool lacks_files)
{
	return program &&
	       (!strcmp(program, "crimson-osd") || (lacks_files && !strcmp(program, "ceph-osd")));
}

static void add_process(struct process_list *list, uint32_t pid, const char *program,
			const struct process_stat *stat, const struct file_set *files,
			bool is_whole)
{
	struct listed_process *process = APPEND(list->processes, list->process_count);
	size_t traceable = 0;

	*process = (struct listed_process){
		.pid = pid,
		.comm = arena_strdup(&list->arena, stat->comm),
		.role = role_of(program, files),
		.files = arena_alloc(&list->arena, files->count, sizeof(*process->files)),
		.file_count = files->count,
	};
	process_names_find(pid, &process->names);
	for (size_t i = 0; i < files->count; i++) {
		struct ceph_file *file = files->items[i];

		process->files[i] = check_file(list, file);
		traceable += process->files[i].is_traceable;
		is_whole &= !ceph_file_lacks_chosen_group(file, &list->catalog.choice);
		if (!process->ceph_version && !file->out_of_reach)
			process->ceph_version = process->files[i].is_traceable
							? file->stored->profile->ceph_version
							: ceph_version_of(file->elf, &list->arena);
	}
	process->missing_probes = missing_probes_find(files, &list->catalog.choice);
	is_whole &= !process->missing_probes.count;
	process->traceable = traceable == files->count && is_whole ? "yes"
			     : traceable			   ? "partly"
								   : "no";
}

const char *process_list_why_empty(const struct process_list *list)
{
	return list->crimson_pids.count
		       ? "no Ceph client or classic OSD was found running; Crimson is not traced"
		       : "no Ceph client or OSD was found running";
}

bool process_list_take(struct process_list *list, const struct profile_search *search,
		       const struct probe_choice *choice, struct error *err)
{
	RELEASED_BY(number_list_release) struct number_list pids = { 0 };

	*list = (struct process_list){ 0 };
	if (!procfs_check(err) || !clock_learn_offsets(err) ||
	    !catalog_init(&list->catalog, search, choice, err))
		return false;
	procfs_list_pids(&pids);
	for (size_t i = 0; i < pids.count; i++) {
		RELEASED_BY(file_set_release) struct file_set files = { 0 };
		uint32_t pid = (uint32_t)pids.items[i];
		SCOPED_FREE char *program = procfs_program_name(pid);
		struct process_stat stat;
		bool is_unreadable;

		if (!procfs_stat(pid, &stat) || stat.is_kernel_thread)
			continue;
		is_unreadable = !catalog_look_at_process(&list->catalog, pid, &files, err) &&
				err->code != ENOENT && err->code != ESRCH;
		if (is_unreadable && !list->unreadable_count++) {
			attach_failure_explain_unreadable(err);
			list->unreadable = *err;
		}
		if (files.count)
			add_process(list, pid, program, &stat, &files, !is_unreadable);
		if (probe_choice_has_source(choice, "osd") &&
		    is_crimson(program, !files.count && !is_unreadable))
			*APPEND(list->crimson_pids.items, list->crimson_pids.count) = pid;
	}
	if (list->unreadable_count)
		error_wrap(&list->unreadable, "%zu process%s could not be inspected",
			   list->unreadable_count, list->unreadable_count == 1 ? "" : "es");
	return true;
}
