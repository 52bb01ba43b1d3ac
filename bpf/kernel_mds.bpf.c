/* kprobes on the MDS client of the ceph module. */
#include "bpf/kernel_request.h"

/* Message types of the wire protocol. */
#define MESSAGE_REQUEST 24
#define MESSAGE_REPLY 26

#define MAX_ALIASES 8

struct reply_start {
	__u32 op;
	__s32 result;
	__u32 map_epoch;
	__u8 is_safe;
} __attribute__((packed));

int mds_try(void *registers);
int mds_end(void *registers);
int mds_send(void *registers);
int mds_reply(void *registers);

/* No lock is held, so the path may be inconsistent if a parent folder is being renamed. */
static __noinline void append_names(struct scratch *scratch, struct kernel_path *path,
				    struct dentry *dentry)
{
	struct dentry *root = BPF_CORE_READ(dentry, d_sb, s_root);
	__u32 start = scratch->length;

	for (int i = 0; i < KERNEL_MAX_PATH_NAMES && dentry != root; i++) {
		struct dentry *parent = BPF_CORE_READ(dentry, d_parent);
		__u64 length = BPF_CORE_READ(dentry, d_name.len);
		__u8 *to = end_of_hit(scratch);

		OPAQUE(length);
		if (parent == dentry || length > 255 ||
		    bpf_probe_read_kernel(to + 1, length, BPF_CORE_READ(dentry, d_name.name)) != 0)
			break;
		*to = length;
		scratch->length += 1 + length;
		dentry = parent;
	}
	path->length = scratch->length - start;
	path->form = dentry == root ? PATH_WHOLE : PATH_PARTIAL;
}

static __always_inline void append_string(struct scratch *scratch, struct kernel_path *path,
					  const char *text)
{
	long length = bpf_probe_read_kernel_str(end_of_hit(scratch), READ_MAX_BYTES, text) - 1;

	if (length < 0)
		return;
	*path = (struct kernel_path){ length, PATH_TEXT };
	scratch->length += length;
}

static __always_inline struct dentry *dentry_of_alias(struct hlist_node *link)
{
	struct dentry___named_union *older = NULL;
	struct dentry___plain *newer = NULL;

	if (bpf_core_field_exists(older->d_u.d_alias))
		return (void *)link - bpf_core_field_offset(older->d_u.d_alias);
	if (bpf_core_field_exists(newer->d_alias))
		return (void *)link - bpf_core_field_offset(newer->d_alias);
	return NULL;
}

/* An unhashed dentry was deleted or renamed over. A root dentry is never hashed. */
static __always_inline struct dentry *current_name_of(struct inode *inode)
{
	struct hlist_node *link = BPF_CORE_READ(inode, i_dentry.first);

	for (int i = 0; i < MAX_ALIASES && link; i++) {
		struct dentry *dentry = dentry_of_alias(link);

		if (BPF_CORE_READ(dentry, d_hash.pprev) ||
		    BPF_CORE_READ(dentry, d_parent) == dentry)
			return dentry;
		link = BPF_CORE_READ(link, next);
	}
	return NULL;
}

static __always_inline void append_paths(struct scratch *scratch, struct kernel_mds_hit *hit,
					 struct ceph_mds_request *request)
{
	struct dentry *dentry = BPF_CORE_READ(request, r_dentry);
	struct dentry *old_dentry = BPF_CORE_READ(request, r_old_dentry);
	struct inode *inode = BPF_CORE_READ(request, r_inode);

	hit->path = hit->old_path = (struct kernel_path){ 0, PATH_NONE };
	if (!dentry && inode)
		dentry = current_name_of(inode);
	if (dentry)
		append_names(scratch, &hit->path, dentry);
	else
		append_string(scratch, &hit->path, BPF_CORE_READ(request, r_path1));
	if (old_dentry)
		append_names(scratch, &hit->old_path, old_dentry);
}

static __always_inline int emit_request(enum kernel_probe probe, void *registers)
{
	struct ceph_mds_client *client = FIRST_ARGUMENT(registers);
	struct ceph_mds_request *request = SECOND_ARGUMENT(registers);
	struct ceph_mds_session *session = BPF_CORE_READ(request, r_session);
	struct scratch *scratch = begin_hit(probe, sizeof(struct kernel_mds_hit));
	struct kernel_mds_hit *hit;

	if (!scratch)
		return 0;
	hit = BODY_OF(scratch);
	fill_caller(&hit->request, BPF_CORE_READ(client, fsc, client));
	hit->request.owner = (__u64)client;
	hit->request.start_ns = BPF_CORE_READ(request, r_start_latency);
	hit->request.tid = BPF_CORE_READ(request, r_tid);
	hit->request.attempts = BPF_CORE_READ(request, r_attempts);
	hit->request.result = BPF_CORE_READ(request, r_err);
	hit->flags = BPF_CORE_READ(request, r_req_flags);
	hit->op = BPF_CORE_READ(request, r_op);
	hit->forwards = BPF_CORE_READ(request, r_num_fwd);
	hit->mds = session ? BPF_CORE_READ(session, s_mds) : -1;
	append_paths(scratch, hit, request);
	emit_hit(scratch);
	return 0;
}

static __always_inline int emit_message(enum kernel_probe probe, __u16 type, void *registers)
{
	struct ceph_connection *connection = FIRST_ARGUMENT(registers);
	struct ceph_msg *message = SECOND_ARGUMENT(registers);
	struct reply_start reply = { 0 };
	struct ceph_mds_session *session;
	struct scratch *scratch;

	if (BPF_CORE_READ(message, hdr.type) != type ||
	    (type == MESSAGE_REPLY &&
	     bpf_probe_read_kernel(&reply, sizeof(reply), BPF_CORE_READ(message, front.iov_base))))
		return 0;
	session = BPF_CORE_READ(connection, private);
	scratch = begin_hit(probe, sizeof(struct kernel_mds_message));
	if (!scratch)
		return 0;
	*(struct kernel_mds_message *)BODY_OF(scratch) = (struct kernel_mds_message){
		.owner = (__u64)BPF_CORE_READ(session, s_mdsc),
		.tid = BPF_CORE_READ(message, hdr.tid),
		.mds = BPF_CORE_READ(session, s_mds),
		.result = reply.result,
		.is_safe = reply.is_safe,
	};
	emit_hit(scratch);
	return 0;
}

SEC("kprobe")
int mds_try(void *registers)
{
	return emit_request(KERNEL_MDS_TRY, registers);
}

SEC("kprobe")
int mds_end(void *registers)
{
	return emit_request(KERNEL_MDS_END, registers);
}

SEC("kprobe")
int mds_send(void *registers)
{
	return emit_message(KERNEL_MDS_SEND, MESSAGE_REQUEST, registers);
}

SEC("kprobe")
int mds_reply(void *registers)
{
	return emit_message(KERNEL_MDS_REPLY, MESSAGE_REPLY, registers);
}
