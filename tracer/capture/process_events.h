/* Writes what becomes of the traced processes: start, fork, restart, load and exit. */
#pragma once

#include "tracer/assemble/assembler.h"
#include "tracer/capture/processes.h"

/* Set the first three members, and zero the rest. */
struct process_events {
	struct assembler *assembler;
	const struct process_table *processes;
	uint64_t begun_ns; /* the recording */

	struct hash_map ended_daemons; /* the pid that ended last, of each daemon of each cluster */
};

void process_events_release(struct process_events *events);

/* Call once for each process. LOADED_LATE says that it was earlier seen without a Ceph file. */
bool process_events_note_new(struct process_events *events, const struct process *process,
			     bool loaded_late, struct error *err);
bool process_events_note_end(struct process_events *events, const struct process *process,
			     struct error *err);
