/*
 * Tracks which tasks descend from a traced command, and keeps the name and exit time of each
 * process. /proc cannot give these, since a process may be gone before its hits are read.
 *
 * Tasks are identified by address, so no BTF is needed. Raw tracepoints need no tracefs.
 */
#include "bpf/common.h"

const volatile struct watch_settings settings;

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct exited_process));
} exited SEC(".maps");

int watch_fork(struct bpf_raw_tracepoint_args *context);
int watch_exit(struct bpf_raw_tracepoint_args *context);

SEC("raw_tracepoint/sched_process_fork")
int watch_fork(struct bpf_raw_tracepoint_args *context)
{
	__u64 parent = context->args[0], child = context->args[1];
	__u8 yes = 1;

	if (!bpf_map_lookup_elem(&followed, &parent) &&
	    current_pid(&settings.pid_namespace, bpf_get_current_pid_tgid()) !=
		    settings.ancestor_pid)
		return 0;
	if (bpf_map_update_elem(&followed, &child, &yes, BPF_ANY) != 0)
		COUNT(not_followed);
	return 0;
}

SEC("raw_tracepoint/sched_process_exit")
int watch_exit(struct bpf_raw_tracepoint_args *context)
{
	__u64 pid_tgid = bpf_get_current_pid_tgid(), task = context->args[0];
	struct exited_process process = { 0 };
	__u32 pid;

	if (settings.ancestor_pid)
		bpf_map_delete_elem(&followed, &task);
	/* A process has the name of its first thread. */
	if ((__u32)pid_tgid != pid_tgid >> 32)
		return 0;
	pid = current_pid(&settings.pid_namespace, pid_tgid);
	process.time_ns = bpf_ktime_get_ns();
	bpf_get_current_comm(process.comm, sizeof(process.comm));
	bpf_map_update_elem(&exited, &pid, &process, BPF_ANY);
	return 0;
}
