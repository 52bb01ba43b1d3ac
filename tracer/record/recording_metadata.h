/* What a recording stores about itself, for `info` to show. */
#pragma once

#include "tracer/capture/capture.h"
#include "tracer/capture/processes.h"
#include "tracer/store/write/writer.h"

void metadata_set_recording(struct trace_writer *writer, const char *host,
			    const struct selection *selection, const struct target_list *attached,
			    unsigned kernel_sources);
void metadata_set_file(struct trace_writer *writer, const struct ceph_file *file,
		       const struct probe_choice *choice);
/* The id of the OSD that made the row; absent for a client's row. */
struct value metadata_target_osd(const struct row *row);
/* Records the process, cluster and OSD of an op's or a timer's row. PROCESS may be NULL. */
void metadata_set_target(struct trace_writer *writer, const struct row *row,
			 const struct process *process);
/* Records the daemons among PROCESSES, whether or not they have rows. */
void metadata_set_daemons(struct trace_writer *writer, const struct process_table *processes);
void metadata_set_counters(struct trace_writer *writer, struct capture_totals totals);

/* The tracer's own clocks at one moment. */
struct cost_mark {
	uint64_t monotonic_ns, cpu_ns;
};

struct cost_mark cost_mark_now(void);
/* Records the tracer's CPU time and memory for ROWS rows. LIVE is when probing began. */
void metadata_set_cost(struct trace_writer *writer, struct cost_mark live, uint64_t rows);

/* Such as "processes 12,14". A command's arguments are left out, as they can hold secret keys. */
void selection_describe(const struct selection *selection, struct buffer *out);
