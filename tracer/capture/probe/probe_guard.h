/*
 * Holds every link, and removes them on time from a thread of its own. The main thread cannot be
 * relied on for that: any write of its, to the trace or to standard error, may never return.
 *
 * A uprobe stays at its offset when other code is written over the file, and a process that then
 * runs that code is corrupted. So each probed file has a read lease, which makes the kernel hold up
 * a writer until the file's probes are gone. Changes that no lease covers, such as a copy-up or a
 * write from another host, are found by looking at the file.
 */
#pragma once

#include "tracer/capture/probe/uprobe.h"
#include "tracer/capture/target/ceph_file.h"

struct probe_guard;

struct probe_guard *probe_guard_create(struct error *err);
/* Returns once every probe is gone. */
void probe_guard_destroy(struct probe_guard *guard);

/* Has all probes removed GRACE_NS after END_NS, or after a request to stop if that is sooner. */
void probe_guard_set_end(struct probe_guard *guard, uint64_t end_ns, uint64_t grace_ns);
/* Has them removed now, and does not wait for that. */
void probe_guard_end(struct probe_guard *guard);
/* When their removal began, or UINT64_MAX. A later hit may lack the other hits of its op. */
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
 * As uprobe_attach, but the link stays here. It does nothing after the end, or to a file that is
 * being overwritten. Such a file gets `was_withdrawn` once its probes are gone.
 */
bool probe_guard_attach(struct probe_guard *guard, const struct uprobe_request *request,
			struct error *err);
/* Takes over a link that is in no file. OWNER is any address by which to remove it. */
void probe_guard_adopt(struct probe_guard *guard, int link, const void *owner);
/* Removes the links of OWNER, or of PROBE in the file OWNER. Waits, and returns their number. */
size_t probe_guard_remove(struct probe_guard *guard, const void *owner, const struct probe *probe);
/* Those in files. */
size_t probe_guard_count_uprobes(struct probe_guard *guard);

typedef bool (*process_test)(const void *context, uint32_t pid);

/* Forgets the files that are retired or refused, and removes their probes without waiting. */
void probe_guard_prune_files(struct probe_guard *guard);
/* Removes the probes of the processes for which HAS_EXITED holds, without waiting. */
void probe_guard_prune_processes(struct probe_guard *guard, process_test has_exited,
				 const void *context);
