/* What a trace says of the groups of probes that it has, and of those that it was to have. */
#pragma once

#include "tracer/capture/target/targets.h"
#include "tracer/store/write/writer.h"

/* CHOICE without the groups that one of the ATTACHED files has lost, and no other gives. */
struct probe_choice groups_in_use(const struct probe_choice *choice,
				  const struct target_list *attached);
/* A fact for each chosen group that FILE has lost. */
void metadata_set_lost_groups(struct trace_writer *writer, const struct ceph_file *file,
			      const struct probe_choice *choice);
