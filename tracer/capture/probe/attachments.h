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

struct program {
	struct plan *plan;
	const struct binding *binding;
	int fd; /* -1 until it is loaded */
	uint64_t hits;
};

struct attachments {
	struct runtime *runtime;
	struct assembler *assembler;
	const struct probe_choice *choice;
	struct program *programs; /* a hit's `plan` is an index here */
	size_t program_count;
	struct unavailable_list unavailable;
	bool has_withdrawn; /* probes that were live, as the kernel refused one that they need */
	bool has_started;   /* from then on, no failure to attach ends the recording */
	bool is_sealed;	    /* the capabilities to add any are gone */
};

/* The links are the probe guard's. */
void attachments_release(struct attachments *attachments);
/* Removes the probes of retired files, and of processes that have ended. It does not wait. */
void attachments_prune(struct attachments *attachments, const struct targets *targets);

/*
 * Attaches the probes that have USE in those of TARGETS that are traceable. A probe that is unsafe,
 * or whose instruction the kernel refuses, goes to `unavailable`. After any other failure its file
 * is refused, and has no probes. The call fails only if the tracer can attach to no file at all.
 */
bool attachments_add(struct attachments *attachments, const struct target_list *targets,
		     enum probe_use use, struct error *err);
