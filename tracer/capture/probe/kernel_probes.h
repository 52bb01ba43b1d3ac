/* The kprobes on the kernel's Ceph client: the sources `kernel` and `mds`. */
#pragma once

#include "schema/hit/kernel_hit.h"
#include "tracer/capture/probe/runtime.h"
#include "tracer/capture/target/selection.h"

#define KERNEL_SOURCE_COUNT 2

/* Set the first two members, and zero the rest. */
struct kernel_probes {
	struct runtime *runtime;
	const struct selection *selection;

	struct kprobe_source {
		const char *name, *module;
		enum kernel_object object;
		uint64_t module_identity; /* when it was last tried */
		size_t link_count;	  /* in the probe guard */
		struct error failure;	  /* if it has no links, and was tried */
		bool is_noted_untraced;
	} sources[KERNEL_SOURCE_COUNT];
	uint64_t hits[KERNEL_PROBE_COUNT];
};

/* Fails only for a source that was asked for by name. */
bool kernel_probes_start(struct kernel_probes *probes, struct error *err);
/* Says which of the others could not be started, once the recording is known to go on. */
void kernel_probes_note_failures(const struct kernel_probes *probes);
/* Returns the name of one module that has been loaded since and is now probed, or NULL. */
const char *kernel_probes_follow_modules(struct kernel_probes *probes);

/*
 * Returns the name of one module whose client is in use and has no probes, or NULL. Each comes
 * once, and once more after kernel_probes_forget_untraced.
 */
const char *kernel_probes_next_untraced(struct kernel_probes *probes);
void kernel_probes_forget_untraced(struct kernel_probes *probes);

/* The source_bit of each source whose kprobes are attached. */
unsigned kernel_probes_sources(const struct kernel_probes *probes);
void kernel_probes_log_counters(const struct kernel_probes *probes);
