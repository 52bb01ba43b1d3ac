/*
 * The hits of the kernel client's probes, for both the BPF programs and the tracer.
 *
 * A hit is a struct hit_header whose `plan` is KERNEL_PLAN_BASE plus its probe, then the probe's
 * struct, then the texts without padding. The struct holds the length of each text.
 */
#pragma once

#include "schema/hit/hit.h"

#define KERNEL_PLAN_BASE 0xff00

enum kernel_probe {
	KERNEL_OSD_LINK,   /* struct kernel_osd_hit */
	KERNEL_OSD_FINISH, /* the same */
	KERNEL_MDS_TRY,	   /* struct kernel_mds_hit */
	KERNEL_MDS_END,	   /* the same */
	KERNEL_MDS_SEND,   /* struct kernel_mds_message */
	KERNEL_MDS_REPLY,  /* the same */
	KERNEL_OSD_FOUND,  /* struct kernel_osd_hit, from a walk of a client's requests */
	KERNEL_MDS_FOUND,  /* struct kernel_mds_hit, from a walk */
	KERNEL_OSD_WALKED, /* struct kernel_walk_end */
	KERNEL_MDS_WALKED, /* the same */
	KERNEL_PROBE_COUNT,
};

#define KERNEL_MAX_OPS 16 /* as the kernel's own limit */
#define KERNEL_MAX_ACTING 32
#define KERNEL_MAX_NAME_BYTES 2048
#define KERNEL_MAX_PATH_NAMES 32
#define KERNEL_WALK_MAX_REQUESTS 1024 /* of one client; a walk cannot be preempted */

struct kernel_settings {
	struct pid_namespace_id pid_namespace;
	__u32 is_arm64;
	__u32 unused;
};

struct kernel_text {
	__u16 length;
	__u16 status; /* BLOCK_READ, perhaps with BLOCK_CUT; or BLOCK_UNREADABLE */
};

/* What a request of either kind starts with. */
struct kernel_request {
	__u64 owner; /* the address of an OSD request, or of an MDS request's client */
	__u64 start_ns;
	__u64 tid;
	__u64 client;
	__u8 fsid[16];
	char comm[16];
	__u32 attempts;
	__s32 result;
	__u8 is_followed; /* the thread belongs to a traced command */
	__u8 is_unreadable;
	__u8 unused[6];
};

struct kernel_osd_op {
	__u64 offset, length;
	__u32 output_bytes;
	__u16 code;
	__u16 unused;
	struct kernel_text class_name, method_name; /* for CEPH_OSD_OP_CALL */
};

/* `op_count` of struct kernel_osd_op follow. The texts: object, namespace, each call's names. */
struct kernel_osd_hit {
	struct kernel_request request;
	__s64 pool, pg_pool;
	__u64 snapshot;
	__u64 reply_tid; /* the tid in r_reply's header; equals the request's once it is answered */
	__u32 pg_seed, pg_count;
	__u32 flags, is_paused;
	__s32 osd, primary;
	__u32 acting_count, unused;
	__s32 acting[KERNEL_MAX_ACTING];
	__u32 op_count, all_op_count;
	struct kernel_text object, name_space;
};

enum kernel_path_form {
	PATH_NONE,
	PATH_TEXT,    /* the request's own path string */
	PATH_WHOLE,   /* names from leaf to root, each after a length byte */
	PATH_PARTIAL, /* the same, but they do not reach the root */
};

struct kernel_path {
	__u16 length;
	__u16 form;
};

/* The texts: `path`, `old_path`. */
struct kernel_mds_hit {
	struct kernel_request request;
	__u64 flags;
	__u32 op;
	__u32 forwards;
	__s32 mds; /* or -1 */
	struct kernel_path path, old_path;
	__u32 unused;
};

struct kernel_mds_message {
	__u64 owner, tid;
	__s32 mds;
	__s32 result;  /* of a reply */
	__u32 is_safe; /* of a reply */
	__u32 unused;
};

enum kernel_walk_outcome {
	WALK_RUNNING,
	WALK_COMPLETE,
	WALK_AT_BOUND,
	WALK_INTERRUPTED, /* the trees kept changing, or the ring was half full; it may be repeated
			   */
};

struct kernel_walk_end {
	__u64 client; /* an address */
	__u32 outcome;
	__u32 unused;
};
