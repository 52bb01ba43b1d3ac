/*
 * The selected processes that use a Ceph file which is not probed. Each pair of process and file
 * gets an event, `no_profile` or `unprobed`. A process that has a client probe in none of its files
 * gets a `no_probe` event for that probe. Any of these makes the recording incomplete.
 */
#pragma once

#include "tracer/assemble/assembler.h"
#include "tracer/capture/target/client_probes.h"
#include "tracer/capture/target/targets.h"

/* Set the first three members, and zero the rest. */
struct untraced {
	struct assembler *assembler;
	const struct probe_choice *choice;
	/* Write each event again when it stops applying, as the sink may have dropped the first. */
	bool repeats_at_end;

	struct hash_map by_pid;
	bool has_had_any;
};

void untraced_release(struct untraced *untraced);

/* Adds the FILES that cannot be probed. PID is 0 for a command that has not started yet. */
bool untraced_add_files(struct untraced *untraced, uint32_t pid, const struct file_set *files,
			struct error *err);
/* Adds a file that has no probes in this process, whether or not it has a profile. */
bool untraced_add_missed(struct untraced *untraced, uint32_t pid, struct ceph_file *file,
			 struct error *err);
/* Adds the process, with a warning, if FILES together lack a client probe. */
bool untraced_add_missing_probes(struct untraced *untraced, uint32_t pid,
				 const struct file_set *files, struct error *err);
/* Brings the table up to date with the last scan, and drops retired files from it. */
bool untraced_update(struct untraced *untraced, const struct targets *targets, struct error *err);
/* Writes again the events that still apply. */
bool untraced_repeat_events(struct untraced *untraced, struct error *err);

bool untraced_has_process(const struct untraced *untraced, uint32_t pid);
