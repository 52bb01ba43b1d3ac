/* Turns the user's selection into the files to probe, at the start and again as processes change.
 */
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
 * Adds to FOUND the targets that no earlier scan gave, those without a profile too, and to USERS
 * the processes that have more Ceph files than before. Deleted files that nobody uses are retired.
 */
bool targets_scan(struct targets *targets, struct target_list *found, struct number_list *users,
		  struct error *err);
/* Whether the probe guard has removed the probes of a file that is not retired yet. */
bool targets_have_withdrawn_file(const struct targets *targets);
void targets_retire_overwritten(struct targets *targets);
/* Has the next scan give again the files that could not be probed, if they have a new profile. */
void targets_follow_profiles(struct targets *targets);
/* As catalog_free_retired. */
void targets_free_retired(struct targets *targets);

/*
 * Warns of those in FOUND that cannot be probed, and removes them. If NEED_ONE is set and none is
 * left, it fails instead, unless the selection waits.
 */
bool targets_keep_traceable(const struct targets *targets, struct target_list *found, bool need_one,
			    struct error *err);

bool targets_is_selected(const struct targets *targets, uint32_t pid);
/* As of the last scan, and of now if that did not find it. */
bool targets_has_ended(const struct targets *targets, uint32_t pid);
/* Whether a scan saw this very program in the process without any Ceph file. */
bool targets_saw_without_ceph(const struct targets *targets, uint32_t pid,
			      const struct process_stat *stat);
/* As of the last scan; NULL unless that found and selected the process. */
const struct file_set *targets_files_of(const struct targets *targets, uint32_t pid);
/* The Ceph files that the selection's command is sure to load. */
const struct file_set *targets_linked_files(const struct targets *targets);
/* Adds what the process maps now, for one that the last scan may have missed. */
void targets_look_at_process(struct targets *targets, uint32_t pid, struct file_set *files);
/* Yields the files of each selected process as last scanned, then NULL. *POSITION starts at 0. */
const struct file_set *targets_next_process(const struct targets *targets, size_t *position,
					    uint32_t *pid);
/* Whether the selection is of fixed processes, and all have ended. */
bool targets_all_ended(const struct targets *targets);
struct profile_store *targets_profiles(struct targets *targets);
/* The path of the selection's command, or NULL. */
const char *targets_command_path(const struct targets *targets);
