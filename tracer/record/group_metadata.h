/* The metadata that says which groups of probes a trace has, and which were unavailable. */
#pragma once

#include "tracer/capture/target/targets.h"
#include "tracer/store/write/writer.h"

/* CHOICE without the groups that are unavailable in an ATTACHED file, unless another has them. */
struct probe_choice groups_in_use(const struct probe_choice *choice,
				  const struct target_list *attached);
/* Sets an entry for each chosen group that is unavailable in FILE. */
void metadata_set_lost_groups(struct trace_writer *writer, const struct ceph_file *file,
			      const struct probe_choice *choice);
