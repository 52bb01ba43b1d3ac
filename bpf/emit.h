/* Putting a hit together in a workspace, and then into the ring. */
#pragma once

#include <stdbool.h>

#include "bpf/common.h"
#include "bpf/opaque.h"

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct scratch));
} scratches SEC(".maps");

/*
 * Claims a free workspace of this CPU. BPF programs do not migrate, so a busy workspace belongs to
 * a program that was preempted on this CPU.
 */
static __always_inline struct scratch *claim_scratch(__u32 *slot)
{
	__u32 base = bpf_get_smp_processor_id() * SCRATCH_PER_CPU;

	for (int i = 0; i < SCRATCH_PER_CPU; i++) {
		struct scratch *scratch;

		*slot = base + i;
		scratch = bpf_map_lookup_elem(&scratches, slot);
		if (!scratch)
			break;
		__sync_fetch_and_add(&scratch->users, 1);
		if (*(volatile __u32 *)&scratch->users == 1)
			return scratch;
		__sync_fetch_and_add(&scratch->users, -1);
	}
	COUNT(no_scratch);
	return NULL;
}

static __always_inline bool is_followed(void)
{
	__u64 task = bpf_get_current_task();

	return bpf_map_lookup_elem(&followed, &task);
}

static __always_inline void fill_header(struct scratch *scratch, __u64 time_ns, __u32 plan,
					const volatile struct pid_namespace_id *pid_namespace)
{
	__u64 pid_tgid = bpf_get_current_pid_tgid();
	__u32 first = 0;
	const struct kernel_counters *all = bpf_map_lookup_elem(&counters, &first);

	scratch->header.time_ns = time_ns;
	scratch->header.pid = current_pid(pid_namespace, pid_tgid);
	scratch->header.thread = pid_tgid;
	scratch->header.lost = all ? all->ring_full + all->no_scratch : 0;
	scratch->header.plan = plan;
	scratch->header.truncated = 0;
}

/*
 * A wake-up costs more than a hit, so only the hit that crosses a mark in the ring wakes the
 * reader. If two CPUs race past a mark, the next mark wakes it.
 */
static __always_inline __u64 wake_flag(__u64 length)
{
	__u64 interval = bpf_ringbuf_query(&ring, BPF_RB_RING_SIZE) / RING_WAKEUPS;
	__u64 used = bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA);

	length = (BPF_RINGBUF_HDR_SZ + length + 7) & ~7ull;
	return (used & (interval - 1)) + length >= interval ? BPF_RB_FORCE_WAKEUP
							    : BPF_RB_NO_WAKEUP;
}

static __always_inline void release_scratch(struct scratch *scratch)
{
	__sync_fetch_and_add(&scratch->users, -1);
}

/* Also releases the workspace. */
static __always_inline void emit_hit(struct scratch *scratch)
{
	__u64 length = scratch->length, flag = wake_flag(length);

	OPAQUE(length);
	if (bpf_ringbuf_output(&ring, scratch->hit, length & (HIT_MAX_BYTES - 1), flag))
		COUNT(ring_full);
	release_scratch(scratch);
}
