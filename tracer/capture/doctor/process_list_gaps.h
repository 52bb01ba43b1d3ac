/* What `list` says of the probes and groups that a process or a file goes without. */
#pragma once

#include "tracer/capture/doctor/process_list.h"

/* Each adds a member to the open JSON object. */
void inventory_json_missing_probes(struct buffer *out, const struct listed_process *process);
void inventory_json_lost_groups(struct buffer *out, const struct ceph_file *file);

/* On standard error, Crimson too. A lost group that CHOICE does not use is only a note. */
void inventory_tell_gaps(const struct process_list *survey, const struct probe_choice *choice);
