/*
 * A file may hold any part of the Objecter. With LTO, librbd keeps only the half that submits, and
 * its ops end in librados. So it takes all the files of a process to tell whether it can be traced.
 */
#pragma once

#include "tracer/capture/target/ceph_file.h"

/* The probes that a process cannot do without, and that none of its files has. */
struct client_shortfall {
	const char *probes[GROUP_MAX_PROBES];
	size_t count;
	const struct ceph_file *file; /* one that has another client probe, if `count` is not 0 */
};

/*
 * There is no shortfall if FILES hold no part of an Objecter, nor if one of them cannot be probed:
 * that may be the one with the rest, and is reported on its own.
 */
struct client_shortfall client_shortfall_find(const struct file_set *files,
					      const struct probe_choice *choice);
/* Sets ERR to what is missing, what that costs, and the remedy. PID is 0 for a command. */
void client_shortfall_explain(const struct client_shortfall *shortfall, uint32_t pid,
			      struct error *err);
