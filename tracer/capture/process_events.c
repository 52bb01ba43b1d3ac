#include "tracer/capture/process_events.h"

#include "schema/row/event_row.h"

/* A cap, since any user can start programs under daemons' names. */
#define MAX_DAEMONS 4096

void process_events_release(struct process_events *events)
{
	hash_map_release(&events->ended_daemons);
}

static bool write_event(struct process_events *events, const struct process *process,
			uint64_t time_ns, const char *event, struct value amount, struct error *err)
{
	const struct process_names *names = &process->names;
	struct row row = event_row(event, process->pid, amount, NULL);

	row.values[COLUMN_DETAIL] =
		name_value(names->daemon.name[0] ? names->daemon.name : process->stat.comm);
	row.values[COLUMN_FSID] = name_value(names->daemon.fsid);
	row.values[COLUMN_CONTAINER] = name_value(names->container.id);
	row.values[COLUMN_CONTAINER_NAME] = name_value(names->container.name);
	row.values[COLUMN_POD] = name_value(names->container.pod);
	row.values[COLUMN_POD_NAMESPACE] = name_value(names->container.pod_namespace);
	return assembler_event_row(events->assembler, time_ns, &row, err);
}

/* Two clusters on one host can each have an osd.0. */
static struct hash_key key_of(const struct daemon_names *daemon)
{
	return (struct hash_key){ hash_string(0, daemon->name), hash_string(0, daemon->fsid), 0 };
}

/* The pid that this daemon had before. 0 if it had none, or if that process still runs. */
static uint32_t find_earlier(const struct process_events *events, const struct process *process)
{
	const struct daemon_names *daemon = &process->names.daemon;
	const struct process *other, *last = NULL;

	if (!daemon->name[0])
		return 0;
	for (size_t position = 0; (other = hash_map_next(&events->processes->by_pid, &position));) {
		if (other == process || other->stat.start_ticks > process->stat.start_ticks ||
		    strcmp(other->names.daemon.name, daemon->name) != 0 ||
		    strcmp(other->names.daemon.fsid, daemon->fsid) != 0)
			continue;
		if (!other->has_ended)
			return 0;
		if (!last || other->alive_ns > last->alive_ns)
			last = other;
	}
	return last ? last->pid
		    : (uint32_t)(uintptr_t)hash_map_get(&events->ended_daemons, key_of(daemon));
}

bool process_events_note_new(struct process_events *events, const struct process *process,
			     bool loaded_late, struct error *err)
{
	const struct process_stat *stat = &process->stat;
	uint32_t earlier = find_earlier(events, process);
	uint64_t start_ns = stat->start_ticks ? procfs_start_ns(stat) : 0;
	bool started_while_tracing = start_ns >= events->begun_ns;
	const char *event = earlier ? "restart" : stat->is_only_forked ? "fork" : "start";
	struct value other =
		stat->start_ticks ? value_uint(earlier ?: stat->parent) : UNKNOWN_VALUE;

	if (process->ran_at_start || (process->pid & HIT_PID_FOREIGN))
		return true;
	if ((started_while_tracing || !loaded_late) &&
	    !write_event(events, process, started_while_tracing ? start_ns : process->first_seen_ns,
			 event, other, err))
		return false;
	return !loaded_late ||
	       write_event(events, process, process->first_seen_ns, "load", ABSENT_VALUE, err);
}

bool process_events_note_end(struct process_events *events, const struct process *process,
			     struct error *err)
{
	struct hash_map *ended = &events->ended_daemons;
	struct hash_key key = key_of(&process->names.daemon);

	if (process->names.daemon.name[0] &&
	    (ended->count < MAX_DAEMONS || hash_map_get(ended, key)))
		hash_map_put(ended, key, (void *)(uintptr_t)process->pid);
	return (process->pid & HIT_PID_FOREIGN) ||
	       write_event(events, process, process->alive_ns, "exit", ABSENT_VALUE, err);
}
