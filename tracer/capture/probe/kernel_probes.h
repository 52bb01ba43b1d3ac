/* The kprobes on the kernel's Ceph client: the sources `kernel` and `mds`. */
#pragma once

#include "schema/row/row_type.h"
#include "tracer/capture/probe/kernel_walk.h"
#include "tracer/capture/target/selection.h"

#define KERNEL_SOURCE_COUNT 2

/* Set the first two members, and zero the rest. */
struct kernel_probes {
	struct runtime *runtime;
	const struct selection *selection;

	struct kprobe_source {
		const char *name, *module;
		enum kernel_object object;
		uint64_t module_identity; /* at the last attempt to attach */
		size_t link_count;	  /* in the probe guard */
		struct error failure;	  /* why the last attempt failed */
		bool is_noted_untraced;
		enum table_id table;
		struct kernel_walk walk;
	} sources[KERNEL_SOURCE_COUNT];
	uint64_t hits[KERNEL_PROBE_COUNT];
};

/* Fails only for a source that was asked for by name. */
bool kernel_probes_start(struct kernel_probes *probes, struct error *err);
void kernel_probes_release(struct kernel_probes *probes);
/* Logs the sources that could not start. Call it once the recording is sure to continue. */
void kernel_probes_note_failures(const struct kernel_probes *probes);
/* Probes one module that was loaded since the last call and returns its name, or NULL. */
const char *kernel_probes_follow_modules(struct kernel_probes *probes);

/*
 * Returns the name of one module that is in use and has no probes, or NULL. Each module is returned
 * once, and once more after kernel_probes_forget_untraced.
 */
const char *kernel_probes_next_untraced(struct kernel_probes *probes);
void kernel_probes_forget_untraced(struct kernel_probes *probes);

/* Takes the record of a hit of KERNEL_OSD_WALKED or KERNEL_MDS_WALKED. */
void kernel_probes_note_walked(struct kernel_probes *probes, enum kernel_probe probe,
			       const struct kernel_walk_end *end);

/* The source_bit of each source whose kprobes are attached. */
unsigned kernel_probes_sources(const struct kernel_probes *probes);
void kernel_probes_log_counters(const struct kernel_probes *probes);
