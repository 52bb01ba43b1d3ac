/* kprobes on the MDS client of the ceph module. */
#include "bpf/kernel_walk.h"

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

/* The count is odd while the dentry is being renamed. */
static __always_inline __u32 change_count_of(struct dentry *dentry)
{
	__u32 count;

	return bpf_core_read(&count, sizeof(count), &dentry->d_seq) == 0 ? count : 1;
}

/* No lock is held, so the path ends before a name that changes while it is read. */
static __noinline void append_names(struct scratch *scratch, struct kernel_path *path,
				    struct dentry *dentry)
{
	struct dentry *root = BPF_CORE_READ(dentry, d_sb, s_root);
	__u32 start = scratch->length;

	for (int i = 0; i < KERNEL_MAX_PATH_NAMES && dentry != root; i++) {
		__u32 changes = change_count_of(dentry);
		struct dentry *parent = BPF_CORE_READ(dentry, d_parent);
		__u64 length = BPF_CORE_READ(dentry, d_name.len);
		__u8 *to = end_of_hit(scratch);

		OPAQUE(length);
		if (parent == dentry || length > 255 ||
		    bpf_probe_read_kernel(to + 1, length, BPF_CORE_READ(dentry, d_name.name)) !=
			    0 ||
		    changes % 2 || change_count_of(dentry) != changes)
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

static __always_inline struct scratch *describe_request(enum kernel_probe probe,
							struct ceph_mds_client *client,
							struct ceph_mds_request *request)
{
	struct ceph_mds_session *session = BPF_CORE_READ(request, r_session);
	struct scratch *scratch = begin_hit(probe, sizeof(struct kernel_mds_hit));
	struct kernel_mds_hit *hit;

	if (!scratch)
		return NULL;
	hit = BODY_OF(scratch);
	fill_caller(&hit->request, BPF_CORE_READ(client, fsc, client));
	hit->request.owner = (__u64)client;
	hit->request.start_ns = BPF_CORE_READ(request, r_start_latency);
	hit->request.tid = BPF_CORE_READ(request, r_tid);
	hit->request.attempts = BPF_CORE_READ(request, r_attempts);
	hit->request.result = BPF_CORE_READ(request, r_err);
	hit->op = BPF_CORE_READ(request, r_op);
	hit->forwards = BPF_CORE_READ(request, r_num_fwd);
	hit->mds = session ? BPF_CORE_READ(session, s_mds) : -1;
	append_paths(scratch, hit, request);
	/* After the paths, since a reply sets its flag before it renames the dentries. */
	hit->flags = BPF_CORE_READ(request, r_req_flags);
	if (BPF_CORE_READ(request, r_session) != session)
		hit->mds = -1;
	return scratch;
}

static __always_inline int emit_request(enum kernel_probe probe, void *registers)
{
	struct scratch *scratch =
		describe_request(probe, FIRST_ARGUMENT(registers), SECOND_ARGUMENT(registers));

	if (scratch)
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

static __always_inline struct scratch *describe_found(__u64 node)
{
	struct ceph_mds_request *request = CONTAINER_OF(node, ceph_mds_request, r_node);

	return describe_request(KERNEL_MDS_FOUND, BPF_CORE_READ(request, r_mdsc), request);
}

static __always_inline bool belongs_to_walk(struct walk *walk, __u64 node)
{
	struct ceph_mds_request *request = CONTAINER_OF(node, ceph_mds_request, r_node);

	return (__u64)BPF_CORE_READ(request, r_mdsc) == walk->client;
}

/* One tree has the requests of all sessions, and those without one. */
static __always_inline __u64 requests_of_session(__u64 node)
{
	(void)node;
	return 0;
}

/* On delayed_work. The monitor client has a function of the same name, so the client is checked. */
SEC("kprobe")
int walk_requests(void *registers)
{
	struct ceph_mds_client *client =
		CONTAINER_OF(FIRST_ARGUMENT(registers), ceph_mds_client, delayed_work.work);
	struct walk *walk = current_walk();

	if (!walk || BPF_CORE_READ(client, fsc, mdsc) != client)
		return 0;
	*walk = (struct walk){ .client = (__u64)client };
	walk->requests.root = walk->client + OFFSET_OF(ceph_mds_client, request_tree);
	walk->requests.key_offset =
		OFFSET_OF(ceph_mds_request, r_tid) - OFFSET_OF(ceph_mds_request, r_node);
	walk->requests.key_mask = ~0ull;
	walk->requests.max_key = BPF_CORE_READ(client, last_tid);
	return run_walk(walk, KERNEL_MDS_WALKED);
}
