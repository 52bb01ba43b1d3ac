/*
 * Owns every probe's link, and removes the probes on time from its own thread. The main thread
 * cannot do that, since a write to the trace or to stderr may block forever.
 *
 * A uprobe stays at its offset when the file is overwritten, and corrupts the new code. So each
 * probed file has a read lease, which makes the kernel block a writer until the file's probes are
 * gone. A lease does not cover a copy-up or a write from another host, so the file is also checked
 * periodically.
 */
#pragma once

#include "tracer/capture/probe/uprobe.h"
#include "tracer/capture/target/targets.h"

struct probe_guard;

struct probe_guard *probe_guard_create(struct error *err);
/* Returns once every probe is gone. */
void probe_guard_destroy(struct probe_guard *guard);

/* Schedules the removal of all probes for GRACE_NS after END_NS, or after a stop signal. */
void probe_guard_set_end(struct probe_guard *guard, uint64_t end_ns, uint64_t grace_ns);
/* Starts to remove all probes, without waiting. */
void probe_guard_end(struct probe_guard *guard);
/* When the removal began, or UINT64_MAX. A later hit may lack the other hits of its op. */
uint64_t probe_guard_ended_ns(struct probe_guard *guard);

struct uprobe_request {
	enum uprobe_method method;
	int program_fd;
	struct ceph_file *file;
	const struct probe *probe;
	const struct site *site;
	uint32_t pid;
};

/*
 * As uprobe_attach, but the guard keeps the link. Does nothing once the removal has begun, or if
 * the file is being overwritten. Such a file gets `was_withdrawn` once its probes are gone.
 */
bool probe_guard_attach(struct probe_guard *guard, const struct uprobe_request *request,
			struct error *err);
/* Takes over a kprobe's or tracepoint's link. OWNER is any pointer, for probe_guard_remove. */
void probe_guard_adopt(struct probe_guard *guard, int link, const void *owner);
/* Removes OWNER's links, only those of PROBE unless that is NULL. Waits, and returns the count. */
size_t probe_guard_remove(struct probe_guard *guard, const void *owner, const struct probe *probe);
size_t probe_guard_count_uprobes(struct probe_guard *guard);

/* Forgets the files that are retired or refused, and removes their probes without waiting. */
void probe_guard_prune_files(struct probe_guard *guard);
/* Removes the probes of the processes that have ended, without waiting. */
void probe_guard_prune_processes(struct probe_guard *guard, const struct targets *targets);
