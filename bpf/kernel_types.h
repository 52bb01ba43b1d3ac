/*
 * The members of the kernel's structs that the kernel client's probes read. Their places come from
 * the running kernel's BTF when a program is loaded, so only their names and kinds matter here.
 */
#pragma once

#include <linux/types.h>
#include <stdbool.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct task_struct {
	struct task_struct *group_leader;
	char comm[16];
};

struct hlist_node {
	struct hlist_node *next;
};

struct hlist_head {
	struct hlist_node *first;
};

struct rb_node {
	struct rb_node *rb_right, *rb_left;
};

struct rb_root {
	struct rb_node *rb_node;
};

struct work_struct {
	void *func;
};

struct delayed_work {
	struct work_struct work;
};

/* It starts with the count. */
struct seqcount_spinlock {
	__u32 unused;
};

struct qstr {
	__u32 len;
	const unsigned char *name;
};

struct hlist_bl_node {
	struct hlist_bl_node **pprev;
};

struct dentry {
	struct seqcount_spinlock d_seq;
	struct hlist_bl_node d_hash;
	struct dentry *d_parent;
	struct qstr d_name;
	struct super_block *d_sb;
};

/* d_alias is in the union d_u in older kernels, and directly in the dentry in newer ones. */
struct dentry___named_union {
	union {
		struct hlist_node d_alias;
	} d_u;
};

struct dentry___plain {
	struct hlist_node d_alias;
};

struct super_block {
	struct dentry *s_root;
};

struct inode {
	struct hlist_head i_dentry;
};

struct kvec {
	void *iov_base;
};

struct ceph_auth_client {
	__u64 global_id;
};

struct ceph_mon_client {
	struct ceph_auth_client *auth;
};

struct ceph_fsid {
	unsigned char fsid[16];
};

struct ceph_osd {
	int o_osd;
	struct rb_node o_node;
	struct rb_root o_requests;
};

struct ceph_osd_client {
	struct ceph_client *client;
	struct rb_root osds;
	struct ceph_osd homeless_osd;
	struct {
		__s64 counter;
	} last_tid;
	struct delayed_work timeout_work;
};

struct ceph_client {
	struct ceph_fsid fsid;
	struct ceph_mon_client monc;
	struct ceph_osd_client osdc;
};

struct ceph_msg_header {
	__u64 tid;
	__u16 type;
};

struct ceph_msg {
	struct ceph_msg_header hdr;
	struct kvec front;
};

struct ceph_connection {
	void *private;
};

struct ceph_string {
	unsigned long len;
	char str[];
};

struct ceph_object_id {
	char *name;
	int name_len;
};

struct ceph_object_locator {
	__s64 pool;
	struct ceph_string *pool_ns;
};

struct ceph_pg {
	__u64 pool;
	__u32 seed;
};

struct ceph_spg {
	struct ceph_pg pgid;
};

struct ceph_osds {
	int osds[32];
	int size, primary;
};

struct ceph_osd_request_target {
	struct ceph_object_id base_oid;
	struct ceph_object_locator base_oloc;
	struct ceph_spg spgid;
	__u32 pg_num;
	struct ceph_osds acting;
	unsigned int flags;
	bool paused;
	int osd;
};

struct ceph_osd_req_op {
	__u16 op;
	__u32 outdata_len;
	struct {
		__u64 offset, length;
	} extent;
	struct {
		const char *class_name, *method_name;
		__u8 class_len, method_len;
	} cls;
};

struct ceph_osd_request {
	__u64 r_tid;
	struct rb_node r_node;
	struct ceph_osd *r_osd;
	struct ceph_osd_request_target r_t;
	struct ceph_msg *r_reply;
	unsigned int r_num_ops;
	int r_result;
	struct ceph_osd_client *r_osdc;
	__u64 r_snapid;
	__s64 r_start_latency;
	int r_attempts;
	struct ceph_osd_req_op r_ops[];
};

struct ceph_fs_client {
	struct ceph_mds_client *mdsc;
	struct ceph_client *client;
};

struct ceph_mds_client {
	struct ceph_fs_client *fsc;
	__u64 last_tid;
	struct rb_root request_tree;
	struct delayed_work delayed_work;
};

struct ceph_mds_session {
	struct ceph_mds_client *s_mdsc;
	int s_mds;
};

struct ceph_mds_request {
	__u64 r_tid;
	struct rb_node r_node;
	struct ceph_mds_client *r_mdsc;
	int r_op;
	struct inode *r_inode;
	struct dentry *r_dentry, *r_old_dentry;
	char *r_path1;
	unsigned long r_req_flags;
	int r_err;
	unsigned long r_start_latency;
	struct ceph_mds_session *r_session;
	int r_attempts, r_num_fwd;
};

#pragma clang attribute pop
