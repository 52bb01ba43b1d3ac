#include "tracer/capture/target/targets.h"

#include <errno.h>
#include <inttypes.h>

#include "schema/cli/log.h"
#include "tracer/capture/host/attach_failure.h"
#include "tracer/capture/target/installed.h"
#include "tracer/capture/target/missing_profiles.h"

/* A process as the last scan saw it. */
struct scanned_process {
	uint32_t pid;
	uint64_t start_ticks;
	uint64_t stack_address;
	bool selected;
	bool was_without_ceph;
	/*
	 * VmLib plus 1, or 0 to force a read of /proc/PID/maps. That file is read only when this
	 * changes, because reading it takes the process's mmap lock.
	 */
	uint64_t library_kib;
	struct file_set files;
};

struct targets {
	const struct selection *selection;
	struct catalog catalog;
	char *command_path;
	struct number_list pids; /* the processes of -p */
	struct hash_map processes;
	struct number_list *changed_pids; /* filled by the scan in progress */
	struct file_set given;	/* the files already returned as targets for all processes */
	struct file_set linked; /* the command, and the libraries that it needs */
	bool scanned_before;
	bool warned_of_access;
};

struct targets *targets_create(const struct selection *selection,
			       const struct profile_search *search, struct error *err)
{
	SCOPED(targets) targets = NEW(struct targets);

	targets->selection = selection;
	if (!procfs_check(err) || !selection_find_pids(selection, &targets->pids, err) ||
	    (!selection->waits && !selection_check_osds(selection, err)))
		return NULL;
	if (selection->command) {
		targets->command_path = installed_resolve_command(selection->command[0], err);
		if (!targets->command_path)
			return NULL;
	}
	return catalog_init(&targets->catalog, search, &selection->probes, err) ? TAKE(targets)
										: NULL;
}

static void release_processes(struct hash_map *processes)
{
	struct scanned_process *process;

	for (size_t position = 0; (process = hash_map_next(processes, &position));) {
		file_set_release(&process->files);
		free(process);
	}
	hash_map_release(processes);
}

void targets_destroy(struct targets *targets)
{
	release_processes(&targets->processes);
	number_list_release(&targets->pids);
	file_set_release(&targets->given);
	file_set_release(&targets->linked);
	catalog_release(&targets->catalog);
	free(targets->command_path);
	free(targets);
}

static bool is_selected(const struct targets *targets, uint32_t pid,
			const struct process_stat *stat)
{
	const struct selection *selection = targets->selection;

	if (selection->command)
		return process_descends_from_us(*stat);
	if (!selection_is_of_processes(selection))
		return !stat->is_kernel_thread;
	/* Only the first scan matches -p, since a later process may reuse the pid. */
	if (!targets->scanned_before && number_list_contains(&targets->pids, pid))
		return true;
	return selection->osds.count &&
	       number_list_contains(&selection->osds, (uint64_t)osd_id_of_process(pid));
}

static void add_for_all_processes(struct targets *targets, struct ceph_file *file,
				  uint32_t mapped_by_pid, struct target_list *found)
{
	if (file_set_contains(&targets->given, file))
		return;
	file_set_add(&targets->given, file);
	*APPEND(found->items, found->count) = (struct target){ file, 0, mapped_by_pid };
}

/*
 * An exited process is not an error. An unreadable one is an error only at the start, and only if
 * -p or --osd names it.
 */
static bool tolerate_read_error(struct targets *targets, struct scanned_process *process,
				struct error *err)
{
	struct process_stat stat;

	if (err->code == ENOENT || err->code == ESRCH)
		return true;
	attach_failure_explain_unreadable(err);
	if (selection_is_of_processes(targets->selection) && !targets->scanned_before)
		return error_wrap(err, "cannot trace process %" PRIu32, process->pid);
	if (!process->files.count && procfs_stat(process->pid, &stat))
		catalog_look_at_name(&targets->catalog, stat.comm, &process->files);
	if (targets->warned_of_access) {
		log_debug("%s", err->message);
	} else {
		error_wrap(err, "some processes may be missed");
		log_error_as_warning(err);
	}
	targets->warned_of_access = true;
	return true;
}

static bool scan_files(struct targets *targets, struct scanned_process *process,
		       struct target_list *found, struct error *err)
{
	uint64_t library_kib = procfs_status_number(process->pid, "VmLib") + 1;
	size_t known = process->files.count;

	if (library_kib == process->library_kib)
		return true;
	process->library_kib = library_kib;
	if (!catalog_look_at_process(&targets->catalog, process->pid, &process->files, err) &&
	    !tolerate_read_error(targets, process, err))
		return false;
	process->was_without_ceph |= !process->files.count;
	if (process->files.count > known)
		*APPEND(targets->changed_pids->items, targets->changed_pids->count) = process->pid;
	for (size_t i = known; i < process->files.count; i++) {
		struct target target = { process->files.items[i], process->pid, process->pid };

		if (selection_is_of_processes(targets->selection))
			*APPEND(found->items, found->count) = target;
		else
			add_for_all_processes(targets, target.file, process->pid, found);
	}
	return true;
}

/* Moves the process from EARLIER to the current table. NULL if it has ended. */
static struct scanned_process *carry_over(struct targets *targets, struct hash_map *earlier,
					  uint32_t pid)
{
	struct hash_key key = { pid, 0, 0 };
	struct scanned_process *process = hash_map_get(earlier, key);
	struct process_stat stat;

	if (!procfs_stat(pid, &stat))
		return NULL;
	if (process && process->start_ticks == stat.start_ticks) {
		hash_map_remove(earlier, key);
	} else {
		process = NEW(struct scanned_process);
		process->pid = pid;
		process->start_ticks = stat.start_ticks;
		process->stack_address = ~stat.stack_address;
	}
	if (process->stack_address != stat.stack_address) {
		process->stack_address = stat.stack_address;
		process->library_kib = 0;
		process->was_without_ceph = false;
		file_set_drop_untraceable(&process->files);
		process->selected = process->selected || is_selected(targets, pid, &stat);
	}
	hash_map_put(&targets->processes, key, process);
	return process;
}

static bool scan_processes(struct targets *targets, struct target_list *found, struct error *err)
{
	RELEASED_BY(release_processes) struct hash_map earlier = targets->processes;
	RELEASED_BY(number_list_release) struct number_list all = { 0 };
	const struct number_list *pids = &all;

	targets->processes = (struct hash_map){ 0 };
	if (targets->pids.count && !targets->selection->osds.count)
		pids = &targets->pids;
	else
		procfs_list_pids(&all);
	for (size_t i = 0; i < pids->count; i++) {
		struct scanned_process *process =
			carry_over(targets, &earlier, (uint32_t)pids->items[i]);

		if (process && process->selected && !scan_files(targets, process, found, err))
			return false;
	}
	return true;
}

static void scan_installed(struct targets *targets, struct target_list *found)
{
	RELEASED_BY(file_set_release) struct file_set files = { 0 };

	if (targets->command_path) {
		file_set_release(&targets->linked);
		installed_find_for_program(&targets->catalog, targets->command_path,
					   &targets->linked, &files);
	}
	installed_find(&targets->catalog, !targets->command_path, &files);
	for (size_t i = 0; i < files.count; i++)
		add_for_all_processes(targets, files.items[i], 0, found);
}

static bool is_in_use(const struct targets *targets, const struct ceph_file *file)
{
	const struct scanned_process *process;

	for (size_t position = 0; (process = hash_map_next(&targets->processes, &position));) {
		if (file_set_contains(&process->files, file))
			return true;
	}
	return false;
}

static void retire(struct targets *targets, struct ceph_file *file)
{
	struct scanned_process *process;

	catalog_retire(&targets->catalog, file);
	file_set_drop_retired(&targets->given);
	file_set_drop_retired(&targets->linked);
	for (size_t position = 0; (process = hash_map_next(&targets->processes, &position));) {
		if (file_set_contains(&process->files, file))
			process->library_kib = 0;
		file_set_drop_retired(&process->files);
	}
}

static bool was_withdrawn(const struct ceph_file *file)
{
	return __atomic_load_n(&file->was_withdrawn, __ATOMIC_ACQUIRE);
}

bool targets_have_withdrawn_file(const struct targets *targets)
{
	for (size_t i = 0; i < targets->catalog.files.count; i++) {
		if (was_withdrawn(targets->catalog.files.items[i]))
			return true;
	}
	return false;
}

void targets_retire_overwritten(struct targets *targets)
{
	const struct file_set *files = &targets->catalog.files;

	for (size_t i = files->count; i-- > 0;) {
		struct ceph_file *file = files->items[i];

		if (was_withdrawn(file)) {
			log_warning("%s was overwritten, opened for writing or copied up, so its "
				    "probes were removed",
				    file->elf->path);
			retire(targets, file);
		} else if ((!file->is_guarded && ceph_file_was_overwritten(file)) ||
			   (file->had_writer && !ceph_file_has_writer(file))) {
			retire(targets, file);
		}
	}
}

void targets_follow_profiles(struct targets *targets)
{
	const struct file_set *files = &targets->catalog.files;
	struct scanned_process *process;

	if (!catalog_follow_profiles(&targets->catalog))
		return;
	for (size_t i = files->count; i-- > 0;) {
		struct ceph_file *file = files->items[i];

		if (!ceph_file_is_traceable(file) &&
		    profile_store_find(&targets->catalog.profiles, file->elf->build_id))
			retire(targets, file);
	}
	/* Rescan every process: a new profile may add user probes to a file that was ignored. */
	for (size_t position = 0; (process = hash_map_next(&targets->processes, &position));)
		process->library_kib = 0;
}

void targets_free_retired(struct targets *targets)
{
	catalog_free_retired(&targets->catalog);
}

/* The files to retire if no process maps them. */
static void find_expendable(const struct targets *targets, struct file_set *set)
{
	const struct catalog *catalog = &targets->catalog;
	bool needs_room = catalog_is_full_of_non_root_files(catalog);

	for (size_t i = 0; i < catalog->files.count; i++) {
		struct ceph_file *file = catalog->files.items[i];
		bool is_linked = file_set_contains(&targets->linked, file);

		if (ceph_file_was_deleted(file) ||
		    (needs_room && !file->is_owned_by_root && file->found_in_pid && !is_linked))
			file_set_add(set, file);
	}
	for (size_t i = 0; i < catalog->out_of_reach.count; i++) {
		if (catalog->out_of_reach.items[i]->found_in_pid)
			file_set_add(set, catalog->out_of_reach.items[i]);
	}
}

bool targets_scan(struct targets *targets, struct target_list *found,
		  struct number_list *changed_pids, struct error *err)
{
	bool wants_files = probe_choice_wants_files(&targets->selection->probes);
	RELEASED_BY(file_set_release) struct file_set expendable = { 0 };

	/* Done first, so that the scan sees every process that can still map these files. */
	find_expendable(targets, &expendable);
	targets->changed_pids = changed_pids;
	if ((wants_files || selection_is_of_processes(targets->selection)) &&
	    !scan_processes(targets, found, err))
		return false;
	if (wants_files && !selection_is_of_processes(targets->selection))
		scan_installed(targets, found);
	for (size_t i = 0; i < expendable.count; i++) {
		if (!is_in_use(targets, expendable.items[i]))
			retire(targets, expendable.items[i]);
	}
	targets->scanned_before = true;
	return true;
}

static const struct scanned_process *find_selected(const struct targets *targets, uint64_t pid)
{
	const struct scanned_process *process =
		hash_map_get(&targets->processes, (struct hash_key){ pid, 0, 0 });

	return process && process->selected ? process : NULL;
}

static const char *kind_wanted(const struct targets *targets)
{
	const struct probe_choice *choice = &targets->selection->probes;
	bool wants_clients = probe_choice_has_source(choice, "client");

	if (probe_choice_has_source(choice, "osd"))
		return wants_clients ? "Ceph client or OSD" : "Ceph OSD";
	return wants_clients ? "Ceph client" : "file whose profile has the chosen probes";
}

/* Warns of each process of -p that has nothing to trace. With FOUND_NOTHING it fails instead. */
static bool check_processes(const struct targets *targets, bool found_nothing, struct error *err)
{
	RELEASED_BY(buffer_release) struct buffer kernel = { 0 };

	sources_describe(builtin()->kernel_sources, ",", &kernel);
	for (size_t i = 0; i < targets->pids.count; i++) {
		const struct scanned_process *process =
			find_selected(targets, targets->pids.items[i]);

		if (process && process->files.count)
			continue;
		error_set(err, "process %" PRIu64 " has not loaded a %s", targets->pids.items[i],
			  kind_wanted(targets));
		error_remedy(err, "To see the processes that can be traced:  cephtrace list");
		error_remedy(err, "If it will load one later, add:  --wait");
		error_remedy(err, "For its I/O through the kernel, add:  --source %s",
			     buffer_string(&kernel));
		if (probe_choice_has_source(&targets->selection->probes, USER_SOURCE))
			error_remedy(err, "For your own probes in it, add:  --profiles DIR");
		if (found_nothing)
			return false;
		log_error_as_warning(err);
	}
	if (!found_nothing)
		return true;
	error_set(err, "nothing to trace: no %s is %s", kind_wanted(targets),
		  targets->command_path ? "installed or part of the command"
					: "running or installed on this host");
	return error_remedy(err,
			    "Run cephtrace where Ceph runs. If Ceph is in containers, run it on "
			    "their host.");
}

bool targets_keep_traceable(const struct targets *targets, struct target_list *found, bool need_one,
			    struct error *err)
{
	need_one &= !targets->selection->waits;
	return (!need_one || check_processes(targets, !found->count, err)) &&
	       missing_profiles_remove(found, need_one, err);
}

bool targets_is_selected(const struct targets *targets, uint32_t pid)
{
	return find_selected(targets, pid);
}

bool targets_has_ended(const struct targets *targets, uint32_t pid)
{
	struct process_stat stat;

	return !find_selected(targets, pid) && !procfs_stat(pid, &stat);
}

bool targets_saw_without_ceph(const struct targets *targets, uint32_t pid,
			      const struct process_stat *stat)
{
	const struct scanned_process *process = find_selected(targets, pid);

	return process && process->was_without_ceph && process->start_ticks == stat->start_ticks &&
	       process->stack_address == stat->stack_address;
}

const struct file_set *targets_files_of(const struct targets *targets, uint32_t pid)
{
	const struct scanned_process *process = find_selected(targets, pid);

	return process ? &process->files : NULL;
}

const struct file_set *targets_linked_files(const struct targets *targets)
{
	return &targets->linked;
}

void targets_look_at_process(struct targets *targets, uint32_t pid, struct file_set *files)
{
	struct error left_to_the_scan;

	catalog_look_at_process(&targets->catalog, pid, files, &left_to_the_scan);
}

const struct file_set *targets_next_process(const struct targets *targets, size_t *position,
					    uint32_t *pid)
{
	const struct scanned_process *process;

	while ((process = hash_map_next(&targets->processes, position))) {
		*pid = process->pid;
		if (process->selected)
			return &process->files;
	}
	return NULL;
}

bool targets_all_ended(const struct targets *targets)
{
	for (size_t i = 0; i < targets->pids.count; i++) {
		const struct scanned_process *process =
			find_selected(targets, targets->pids.items[i]);
		struct process_stat stat;

		if (process && procfs_stat(process->pid, &stat) &&
		    stat.start_ticks == process->start_ticks)
			return false;
	}
	return targets->pids.count && !targets->selection->osds.count;
}

struct profile_store *targets_profiles(struct targets *targets)
{
	return &targets->catalog.profiles;
}

const char *targets_command_path(const struct targets *targets)
{
	return targets->command_path;
}
