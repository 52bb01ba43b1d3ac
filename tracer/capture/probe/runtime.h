/* The tracer's side of the programs in bpf/: their maps, and loading them. */
#pragma once

#include <bpf/libbpf.h>

#include "schema/base/scoped.h"
#include "schema/hit/hit.h"
#include "tracer/capture/probe/probe_guard.h"
#include "tracer/capture/probe/ring.h"

#define DEFAULT_RING_BYTES (16 << 20)

struct runtime_options {
	size_t ring_bytes; /* a power of two, and a whole number of pages */
	bool watch_exits;
	bool only_descendants; /* keep only the hits of processes that the tracer starts */
};

struct runtime;

/* Creates the BPF maps. This is the first step that needs privilege. */
struct runtime *runtime_create(const struct runtime_options *options, struct error *err);
void runtime_destroy(struct runtime *runtime);
DEFINE_SCOPED(runtime, runtime_destroy)

struct ring *runtime_ring(struct runtime *runtime);
/* The guard owns every link, and removes them all when the runtime is destroyed. */
struct probe_guard *runtime_guard(struct runtime *runtime);
enum uprobe_method runtime_uprobe_method(const struct runtime *runtime);

/* Returns the descriptor of a program that runs PLAN and marks its hits with PLAN_ID, or -1. */
int runtime_load_plan(struct runtime *runtime, uint32_t plan_id, const struct read_plan *plan,
		      struct error *err);

enum kernel_object {
	KERNEL_OBJECT_OSD,
	KERNEL_OBJECT_MDS,
};

#define WALK_PROGRAM "walk_requests"

/*
 * Loads the programs of one object; its WALK_PROGRAM only WITH_WALK. Attached probes keep working
 * after the object is closed.
 */
struct bpf_object *runtime_load_kernel_programs(struct runtime *runtime, enum kernel_object object,
						bool with_walk, struct error *err);
DEFINE_SCOPED(bpf_object, bpf_object__close)
int runtime_program_fd(const struct bpf_object *object, const char *name);

struct kernel_counters runtime_counters(const struct runtime *runtime);
/* The number of hits for which the kernel ran no program, on kernels that count those. */
uint64_t runtime_skipped_hits(const struct runtime *runtime);
/* Finds the last exit of PID. Fails unless exits are watched and that exit was recent. */
bool runtime_find_exit(const struct runtime *runtime, uint32_t pid, struct exited_process *exited);

/* The tracer's PID namespace; zero if that is the host's. */
struct pid_namespace_id runtime_pid_namespace(void);
