/* Writes the events of traced processes: start, fork, restart, load and exit. */
#pragma once

#include "tracer/assemble/assembler.h"
#include "tracer/capture/processes.h"

/* Set the first three members, and zero the rest. */
struct process_events {
	struct assembler *assembler;
	const struct process_table *processes;
	uint64_t begun_ns; /* when the recording began */

	struct hash_map ended_daemons; /* each daemon's last pid, by name and fsid */
};

void process_events_release(struct process_events *events);

/* Call once for each process. LOADED_LATE says that a scan saw it before it had a Ceph file. */
bool process_events_note_new(struct process_events *events, const struct process *process,
			     bool loaded_late, struct error *err);
bool process_events_note_end(struct process_events *events, const struct process *process,
			     struct error *err);
