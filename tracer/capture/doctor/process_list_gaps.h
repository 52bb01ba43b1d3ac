/* What `list` says of the probes and groups that a process or a file goes without. */
#pragma once

#include "tracer/capture/doctor/process_list.h"

/* On standard error, Crimson too. A lost group that CHOICE does not use is only a note. */
void inventory_tell_gaps(const struct process_list *survey, const struct probe_choice *choice);
