#include "tracer/capture/process_events.h"

#include <inttypes.h>
#include <stdio.h>

void process_events_release(struct process_events *events)
{
	hash_map_release(&events->osd_pids);
}

static bool write_event(struct process_events *events, const struct process *process,
			uint64_t time_ns, const char *event, struct value amount, struct error *err)
{
	char osd[32];

	snprintf(osd, sizeof(osd), "osd.%" PRId64, process->osd);
	return assembler_event(events->assembler, time_ns, event, process->pid, amount,
			       process->osd >= 0   ? osd
			       : process->has_name ? process->stat.comm
						   : NULL,
			       err);
}

/* Returns the process that was this OSD before, if it has ended; else 0. */
static uint32_t take_over_osd(struct process_events *events, const struct process *process)
{
	struct hash_key key = { (uint64_t)process->osd, 0, 0 };
	uint32_t earlier = (uint32_t)(uintptr_t)hash_map_get(&events->osd_pids, key);

	if (process->osd < 0)
		return 0;
	hash_map_put(&events->osd_pids, key, (void *)(uintptr_t)process->pid);
	return earlier && (earlier == process->pid || procfs_osd_id(earlier) != process->osd)
		       ? earlier
		       : 0;
}

bool process_events_note_new(struct process_events *events, const struct process *process,
			     bool loaded_late, struct error *err)
{
	const struct process_stat *stat = &process->stat;
	uint32_t earlier = take_over_osd(events, process);
	uint64_t start_ns = stat->start_ticks ? procfs_start_ns(stat) : 0;
	bool is_young = start_ns >= events->begun_ns;
	const char *event = earlier ? "restart" : stat->is_only_forked ? "fork" : "start";
	struct value other =
		stat->start_ticks ? value_uint(earlier ?: stat->parent) : UNKNOWN_VALUE;

	if (process->was_there_first || (process->pid & HIT_PID_FOREIGN))
		return true;
	if ((is_young || !loaded_late) &&
	    !write_event(events, process, is_young ? start_ns : process->first_seen_ns, event,
			 other, err))
		return false;
	return !loaded_late ||
	       write_event(events, process, process->first_seen_ns, "load", ABSENT_VALUE, err);
}

bool process_events_note_end(struct process_events *events, const struct process *process,
			     struct error *err)
{
	return (process->pid & HIT_PID_FOREIGN) ||
	       write_event(events, process, process->alive_ns, "exit", ABSENT_VALUE, err);
}
