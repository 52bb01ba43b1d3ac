#include "tracer/capture/processes.h"

#include "schema/base/clock.h"
#include "schema/base/memory.h"

void process_table_release(struct process_table *table)
{
	hash_map_release_with_values(&table->by_pid);
}

/* An exit before the process was last alive belongs to an earlier process with that pid. */
static bool find_exit(const struct process_table *table, const struct process *process,
		      struct exited_process *exited)
{
	return runtime_find_exit(table->runtime, process->pid, exited) &&
	       exited->time_ns >= process->alive_ns;
}

static struct value find_clock_offset(uint32_t pid)
{
	RELEASED_BY(buffer_release) struct buffer text = { 0 };

	if (procfs_read(pid, "timens_offsets", &text) && text.length)
		return value_uint(clock_offset_in(buffer_string(&text), "monotonic"));
	/* A kernel without time namespaces has no such file. */
	return access("/proc/self/timens_offsets", F_OK) != 0 ? value_uint(0) : UNKNOWN_VALUE;
}

static struct process *add(struct process_table *table, uint32_t pid, uint64_t time_ns)
{
	struct process *process = NEW(struct process);
	struct exited_process exited;

	process->pid = pid;
	process->first_seen_ns = process->alive_ns = time_ns;
	process->has_name = !(pid & HIT_PID_FOREIGN) && procfs_stat(pid, &process->stat);
	process->names.daemon.osd_id = -1;
	if (process->has_name) {
		process_names_find(pid, &process->names);
		process->clock_offset_ns = find_clock_offset(pid);
	}
	if (!process->has_name && find_exit(table, process, &exited)) {
		memcpy(process->stat.comm, exited.comm, COMM_BYTES - 1);
		process->has_name = true;
	}
	hash_map_put(&table->by_pid, (struct hash_key){ pid, 0, 0 }, process);
	return process;
}

struct process *process_table_note_hit(struct process_table *table, uint32_t pid, uint64_t time_ns)
{
	struct process *process = hash_map_get(&table->by_pid, (struct hash_key){ pid, 0, 0 })
					  ?: add(table, pid, time_ns);

	process->alive_ns = max_u64(process->alive_ns, time_ns);
	return process;
}

const struct process *process_table_find(const struct process_table *table, uint32_t pid)
{
	return hash_map_get(&table->by_pid, (struct hash_key){ pid, 0, 0 });
}

static bool is_unchanged(const struct process *process)
{
	struct process_stat now;

	return procfs_stat(process->pid, &now) && now.start_ticks == process->stat.start_ticks &&
	       (now.stack_address == process->stat.stack_address || !now.stack_address);
}

void process_table_find_ended(struct process_table *table)
{
	uint64_t now_ns = monotonic_ns();
	struct process *process;

	for (size_t position = 0; (process = hash_map_next(&table->by_pid, &position));) {
		struct exited_process exited;
		bool has_exit = find_exit(table, process, &exited);

		process->has_ended =
			process->pid & HIT_PID_FOREIGN ? has_exit : !is_unchanged(process);
		if (process->has_ended && has_exit)
			process->alive_ns = exited.time_ns;
		else if (!process->has_ended && !has_exit)
			process->alive_ns = now_ns;
	}
}

void process_table_remove_ended(struct process_table *table)
{
	struct hash_map kept = { 0 };
	struct process *process;

	for (size_t position = 0; (process = hash_map_next(&table->by_pid, &position));) {
		if (process->has_ended)
			free(process);
		else
			hash_map_put(&kept, (struct hash_key){ process->pid, 0, 0 }, process);
	}
	hash_map_release(&table->by_pid);
	table->by_pid = kept;
}
