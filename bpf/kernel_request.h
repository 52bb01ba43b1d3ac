/* What the programs for the kernel's OSD and MDS clients share. */
#pragma once

#include "bpf/emit.h"
#include "bpf/kernel_types.h"
#include "schema/hit/kernel_hit.h"

#include <bpf/bpf_core_read.h>

const volatile struct kernel_settings settings;

/* The words of struct pt_regs that hold a function's first two arguments. */
#define ARGUMENT(registers, x86_64_word, arm64_word)                    \
	({                                                              \
		void *x86_64, *arm64;                                   \
		asm volatile("%0 = *(u64 *)(%1 + %2)"                   \
			     : "=r"(x86_64)                             \
			     : "r"(registers), "i"(8 * (x86_64_word))); \
		asm volatile("%0 = *(u64 *)(%1 + %2)"                   \
			     : "=r"(arm64)                              \
			     : "r"(registers), "i"(8 * (arm64_word)));  \
		settings.is_arm64 ? arm64 : x86_64;                     \
	})
#define FIRST_ARGUMENT(registers) ARGUMENT(registers, 14, 0)
#define SECOND_ARGUMENT(registers) ARGUMENT(registers, 13, 1)

#define BODY_OF(scratch) ((void *)((scratch)->hit + sizeof(struct hit_header)))

/* The caller fills the first BODY_BYTES of the body, and must emit the hit. */
static __always_inline struct scratch *begin_hit(enum kernel_probe probe, __u32 body_bytes)
{
	__u64 time_ns = bpf_ktime_get_ns();
	__u32 slot;
	struct scratch *scratch = claim_scratch(&slot);

	if (!scratch)
		return NULL;
	fill_header(scratch, time_ns, KERNEL_PLAN_BASE + probe, &settings.pid_namespace);
	scratch->length = sizeof(struct hit_header) + body_bytes;
	return scratch;
}

static __always_inline __u8 *end_of_hit(struct scratch *scratch)
{
	__u64 length = scratch->length;

	OPAQUE(length);
	return &scratch->hit[length & (HIT_MAX_BYTES - 1)];
}

static __always_inline void fill_caller(struct kernel_request *request, struct ceph_client *client)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	struct task_struct *leader = BPF_CORE_READ(task, group_leader);

	request->client = BPF_CORE_READ(client, monc.auth, global_id);
	request->is_unreadable =
		bpf_core_read(request->fsid, sizeof(request->fsid), &client->fsid) != 0;
	bpf_core_read(request->comm, sizeof(request->comm), &leader->comm);
	request->is_followed = is_followed();
}
