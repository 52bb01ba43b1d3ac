/*
 * Finds the client probes that a process lacks. A file may hold only some of Objecter: with LTO,
 * librbd keeps the half that submits ops, and those ops end in librados. So all the files of a
 * process are checked together.
 */
#pragma once

#include "tracer/capture/target/ceph_file.h"

/* The client probes that none of a process's files has. */
struct missing_probes {
	const char *probes[GROUP_MAX_PROBES];
	size_t count;
	/* A file that has one of the other client probes, if `count` is not 0. */
	const struct ceph_file *file;
};

/*
 * The result is empty if FILES hold nothing of Objecter. It is also empty if a file cannot be
 * probed: that file may have the rest, and is reported separately.
 */
struct missing_probes missing_probes_find(const struct file_set *files,
					  const struct probe_choice *choice);
/* Sets ERR to what is missing, what that costs, and the remedy. PID is 0 for a command. */
void missing_probes_explain(const struct missing_probes *missing_probes, uint32_t pid,
			    struct error *err);
