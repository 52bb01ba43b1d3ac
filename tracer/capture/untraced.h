/*
 * The selected processes that use a Ceph file which has no probes in them. Each pair of process and
 * file gets an event, `no_profile` or `unprobed`, and makes the recording incomplete. So does a
 * process whose files together lack a client probe, with a `no_probe` event for each such probe.
 */
#pragma once

#include "tracer/assemble/assembler.h"
#include "tracer/capture/target/client_probes.h"
#include "tracer/capture/target/targets.h"

/* Set the first three members, and zero the rest. */
struct untraced {
	struct assembler *assembler;
	const struct probe_choice *choice;
	/* Writes the event again when it ceases to hold, for a sink that forgets its older rows. */
	bool repeats_at_end;

	struct hash_map by_pid;
	bool has_had_any;
};

void untraced_release(struct untraced *untraced);

/* Adds those of FILES that cannot be probed. PID is 0 for a command that has not started yet. */
bool untraced_add_files(struct untraced *untraced, uint32_t pid, const struct file_set *files,
			struct error *err);
/* Adds a file that could be probed, but is not in this process. */
bool untraced_add_missed(struct untraced *untraced, uint32_t pid, struct ceph_file *file,
			 struct error *err);
/* Adds the process, with a warning, if FILES together lack a client probe. */
bool untraced_add_shortfall(struct untraced *untraced, uint32_t pid, const struct file_set *files,
			    struct error *err);
/* Follows the last scan. Afterwards it holds no retired file. */
bool untraced_update(struct untraced *untraced, const struct targets *targets, struct error *err);
/* Writes the events that hold now again. */
bool untraced_restate(struct untraced *untraced, struct error *err);

bool untraced_has_process(const struct untraced *untraced, uint32_t pid);
