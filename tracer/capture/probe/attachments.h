/*
 * The probes that are in place. Sites with equal plans share a program, so all the copies of one
 * piece of Ceph usually cost one load.
 */
#pragma once

#include "tracer/assemble/assembler.h"
#include "tracer/capture/plan/plan.h"
#include "tracer/capture/probe/runtime.h"
#include "tracer/capture/probe/unavailable.h"
#include "tracer/capture/target/targets.h"

struct probe_program {
	struct plan *plan;
	const struct binding *binding;
	int fd; /* -1 until it is loaded */
	uint64_t hits;
};

struct attachments {
	struct runtime *runtime;
	struct assembler *assembler;
	const struct probe_choice *choice;
	struct probe_program *programs; /* a hit's `plan` is an index here */
	size_t program_count;
	struct unavailable_list unavailable;
	bool has_withdrawn; /* live probes were removed, as a probe that they need failed */
	bool has_started;   /* once set, a failure to attach does not end the recording */
	bool has_dropped_privileges; /* no more probes can be attached */
};

/* Does not close the links, which the probe guard owns. */
void attachments_release(struct attachments *attachments);
/* Removes the probes of retired files, and of processes that have ended. It does not wait. */
void attachments_prune(struct attachments *attachments, const struct targets *targets);

/*
 * Attaches the probes whose use is USE, in each traceable file of TARGETS. A probe that is unsafe,
 * or whose instruction the kernel refuses, is added to `unavailable`. Any other failure refuses the
 * whole file. The call itself fails only if no file at all can be probed.
 */
bool attachments_add(struct attachments *attachments, const struct target_list *targets,
		     enum probe_use use, struct error *err);
