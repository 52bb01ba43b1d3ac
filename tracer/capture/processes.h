/* The processes that hits have come from, or that use Ceph: their names, and when they end. */
#pragma once

#include "schema/base/hash_map.h"
#include "tracer/capture/host/process_names.h"
#include "tracer/capture/host/procfs.h"
#include "tracer/capture/probe/runtime.h"

struct process {
	uint32_t pid; /* may have HIT_PID_FOREIGN set */
	bool has_name;
	struct process_stat stat;
	struct process_names names;
	struct value clock_offset_ns; /* as in struct hit */
	uint64_t first_seen_ns;
	uint64_t alive_ns; /* the last time at which it is known to have run */
	bool has_ended;
	bool ran_at_start; /* it ran when the recording began */
	bool was_reviewed;
	bool has_new_files;	  /* a scan found new Ceph files since its last review */
	bool lacks_client_probes; /* a file had unavailable client probes at its first review */
};

struct process_table {
	const struct runtime *runtime;
	struct hash_map by_pid;
};

void process_table_release(struct process_table *table);

/* Finds or adds the process, and notes that it was alive at TIME_NS. */
struct process *process_table_note_hit(struct process_table *table, uint32_t pid, uint64_t time_ns);

/* NULL if it is not in the table. */
const struct process *process_table_find(const struct process_table *table, uint32_t pid);

/* Marks the processes that have exited or exec'd. Their last hits may still be in the ring. */
void process_table_find_ended(struct process_table *table);
void process_table_remove_ended(struct process_table *table);
