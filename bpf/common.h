/* What every BPF program here starts with. The tracer creates these maps, and sets their sizes. */
#pragma once

#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include "schema/hit/hit.h"

char program_license[] SEC("license") = "Dual BSD/GPL";

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct kernel_counters));
} counters SEC(".maps");

/* The addresses of the tasks of a traced command and its descendants. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(key_size, sizeof(__u64));
	__uint(value_size, sizeof(__u8));
} followed SEC(".maps");

#define COUNT(counter)                                                                \
	do {                                                                          \
		__u32 first = 0;                                                      \
		struct kernel_counters *all = bpf_map_lookup_elem(&counters, &first); \
                                                                                      \
		if (all)                                                              \
			__sync_fetch_and_add(&all->counter, 1);                       \
	} while (0)

static __always_inline __u32 current_pid(const volatile struct pid_namespace_id *pid_namespace,
					 __u64 host_pid_tgid)
{
	struct bpf_pidns_info ids;

	if (!pid_namespace->inode)
		return host_pid_tgid >> 32;
	if (bpf_get_ns_current_pid_tgid(pid_namespace->device, pid_namespace->inode, &ids,
					sizeof(ids)) != 0)
		return HIT_PID_FOREIGN | host_pid_tgid >> 32;
	return ids.tgid;
}
