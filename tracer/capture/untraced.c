#include "tracer/capture/untraced.h"

#include "schema/base/clock.h"
#include "schema/cli/log.h"

struct untraced_process {
	uint32_t pid;
	struct file_set files;
	struct missing_probes missing_probes;
};

static struct hash_key key_of(uint32_t pid)
{
	return (struct hash_key){ pid, 0, 0 };
}

static void destroy_process(struct untraced_process *process)
{
	file_set_release(&process->files);
	free(process);
}

void untraced_release(struct untraced *untraced)
{
	struct untraced_process *process;

	for (size_t position = 0; (process = hash_map_next(&untraced->by_pid, &position));)
		destroy_process(process);
	hash_map_release(&untraced->by_pid);
}

static bool write_no_probe(struct untraced *untraced, uint32_t pid, const char *detail,
			   struct error *err)
{
	return assembler_event(untraced->assembler, monotonic_ns(), "no_probe", pid, ABSENT_VALUE,
			       detail, err);
}

static bool write_event(struct untraced *untraced, uint32_t pid, const struct ceph_file *file,
			struct error *err)
{
	SCOPED_FREE char *detail = NULL;

	if (!assembler_event(untraced->assembler, monotonic_ns(),
			     file->stored || file->out_of_reach ? "unprobed" : "no_profile", pid,
			     ABSENT_VALUE, file->elf->path, err))
		return false;
	if (!file->stored || !file->is_outdated)
		return true;
	detail = memory_printf("%s: profile %s is out of date; make it again with cephtrace-symgen",
			       file->elf->path, file->stored->path);
	return write_no_probe(untraced, pid, detail, err);
}

static bool write_missing_probes(struct untraced *untraced, const struct untraced_process *process,
				 struct error *err)
{
	for (size_t i = 0; i < process->missing_probes.count; i++) {
		SCOPED_FREE char *detail = memory_printf(
			"%s: probe %s: no file of the process has it",
			process->missing_probes.file->elf->path, process->missing_probes.probes[i]);

		if (!write_no_probe(untraced, process->pid, detail, err))
			return false;
	}
	return true;
}

static struct untraced_process *get_process(struct untraced *untraced, uint32_t pid)
{
	struct untraced_process *process = hash_map_get(&untraced->by_pid, key_of(pid));

	if (!process) {
		process = NEW(struct untraced_process);
		process->pid = pid;
		hash_map_put(&untraced->by_pid, key_of(pid), process);
	}
	return process;
}

bool untraced_add_missing_probes(struct untraced *untraced, uint32_t pid,
				 const struct file_set *files, struct error *err)
{
	struct missing_probes missing_probes = missing_probes_find(files, untraced->choice);
	struct untraced_process *process = missing_probes.count ? get_process(untraced, pid) : NULL;

	if (!process || process->missing_probes.count)
		return true;
	process->missing_probes = missing_probes;
	untraced->has_had_any = true;
	missing_probes_explain(&missing_probes, pid, err);
	log_error_as_warning(err);
	return write_missing_probes(untraced, process, err);
}

bool untraced_add_missed(struct untraced *untraced, uint32_t pid, struct ceph_file *file,
			 struct error *err)
{
	struct untraced_process *process = get_process(untraced, pid);

	if (file_set_contains(&process->files, file))
		return true;
	file_set_add(&process->files, file);
	untraced->has_had_any = true;
	return write_event(untraced, pid, file, err);
}

bool untraced_add_files(struct untraced *untraced, uint32_t pid, const struct file_set *files,
			struct error *err)
{
	for (size_t i = 0; i < files->count; i++) {
		if (!ceph_file_has_usable_profile(files->items[i]) &&
		    !untraced_add_missed(untraced, pid, files->items[i], err))
			return false;
	}
	return true;
}

/* Drops the files that the process has unmapped, even if an event cannot be written. */
static bool drop_files(struct untraced *untraced, struct untraced_process *process,
		       const struct targets *targets, struct error *err)
{
	const struct file_set *mapped = targets_files_of(targets, process->pid);
	size_t total = process->files.count;
	bool ok = true;

	process->files.count = 0;
	for (size_t i = 0; i < total; i++) {
		struct ceph_file *file = process->files.items[i];

		if (!file->is_retired &&
		    (!process->pid || (mapped && file_set_contains(mapped, file))))
			process->files.items[process->files.count++] = file;
		else if (untraced->repeats_at_end)
			ok = ok && write_event(untraced, process->pid, file, err);
	}
	return ok;
}

/* The process may have ended, or loaded the file that has the missing probes. */
static bool drop_missing_probes(struct untraced *untraced, struct untraced_process *process,
				const struct targets *targets, struct error *err)
{
	const struct file_set *mapped = targets_files_of(targets, process->pid);
	bool holds =
		!process->pid || (mapped && missing_probes_find(mapped, untraced->choice).count);
	bool ok;

	if (!process->missing_probes.count || (holds && !process->missing_probes.file->is_retired))
		return true;
	ok = !untraced->repeats_at_end || write_missing_probes(untraced, process, err);
	process->missing_probes = (struct missing_probes){ 0 };
	return ok;
}

bool untraced_update(struct untraced *untraced, const struct targets *targets, struct error *err)
{
	RELEASED_BY(hash_map_release) struct hash_map earlier = untraced->by_pid;
	struct untraced_process *process;
	const struct file_set *files;
	bool ok = true;
	uint32_t pid;

	untraced->by_pid = (struct hash_map){ 0 };
	for (size_t position = 0; (process = hash_map_next(&earlier, &position));) {
		ok &= drop_files(untraced, process, targets, err);
		ok &= drop_missing_probes(untraced, process, targets, err);
		if (process->files.count || process->missing_probes.count)
			hash_map_put(&untraced->by_pid, key_of(process->pid), process);
		else
			destroy_process(process);
	}
	for (size_t position = 0; ok && (files = targets_next_process(targets, &position, &pid));)
		ok = untraced_add_files(untraced, pid, files, err);
	return ok;
}

bool untraced_repeat_events(struct untraced *untraced, struct error *err)
{
	const struct untraced_process *process;

	for (size_t position = 0; (process = hash_map_next(&untraced->by_pid, &position));) {
		for (size_t i = 0; i < process->files.count; i++) {
			if (!write_event(untraced, process->pid, process->files.items[i], err))
				return false;
		}
		if (!write_missing_probes(untraced, process, err))
			return false;
	}
	return true;
}

bool untraced_has_process(const struct untraced *untraced, uint32_t pid)
{
	return hash_map_get(&untraced->by_pid, key_of(pid));
}
