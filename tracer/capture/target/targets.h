/* Turns the user's selection into files to probe, at the start and as processes change. */
#pragma once

#include "tracer/capture/target/catalog.h"
#include "tracer/capture/target/selection.h"

struct targets;

/* Fails if the selection names a process, an OSD or a command that does not exist. */
struct targets *targets_create(const struct selection *selection,
			       const struct profile_search *search, struct error *err);
void targets_destroy(struct targets *targets);
DEFINE_SCOPED(targets, targets_destroy)

/*
 * Adds to FOUND the targets that no earlier scan returned, including those without a profile. Adds
 * to CHANGED_PIDS the processes that have mapped new Ceph files. Retires deleted files that no
 * process maps.
 */
bool targets_scan(struct targets *targets, struct target_list *found,
		  struct number_list *changed_pids, struct error *err);
/* Whether the probe guard has removed the probes of a file that is not retired yet. */
bool targets_have_withdrawn_file(const struct targets *targets);
void targets_retire_overwritten(struct targets *targets);
/* Makes the next scan return again each file that could not be probed and has a new profile. */
void targets_follow_profiles(struct targets *targets);
/* As catalog_free_retired. */
void targets_free_retired(struct targets *targets);

/*
 * Warns of the targets in FOUND that cannot be probed, and removes them. Fails if none is left,
 * NEED_ONE is set and --wait is not.
 */
bool targets_keep_traceable(const struct targets *targets, struct target_list *found, bool need_one,
			    struct error *err);

bool targets_is_selected(const struct targets *targets, uint32_t pid);
/* True if the last scan did not select PID, and no such process exists. */
bool targets_has_ended(const struct targets *targets, uint32_t pid);
/* Whether a scan saw the process without any Ceph file, since its last exec. */
bool targets_saw_without_ceph(const struct targets *targets, uint32_t pid,
			      const struct process_stat *stat);
/* The process's Ceph files at the last scan. NULL if that scan did not select it. */
const struct file_set *targets_files_of(const struct targets *targets, uint32_t pid);
/* The Ceph files that the selection's command is sure to load. */
const struct file_set *targets_linked_files(const struct targets *targets);
/* Adds the Ceph files that the process maps now, for a process that the last scan missed. */
void targets_look_at_process(struct targets *targets, uint32_t pid, struct file_set *files);
/* Yields the files of each selected process as last scanned, then NULL. *POSITION starts at 0. */
const struct file_set *targets_next_process(const struct targets *targets, size_t *position,
					    uint32_t *pid);
/* Whether only -p was given, and all its processes have ended. */
bool targets_all_ended(const struct targets *targets);
struct profile_store *targets_profiles(struct targets *targets);
/* The path of the selection's command, or NULL. */
const char *targets_command_path(const struct targets *targets);
