/* kprobes on libceph's OSD client. Each hit has the whole request, and can make a row. */
#include "bpf/kernel_walk.h"

#define OPCODE_CALL 0x1401

int osd_link(void *registers);
int osd_finish(void *registers);

static __noinline void append_text(struct scratch *scratch, struct kernel_text *text,
				   const char *from, __u64 length)
{
	text->status = length > KERNEL_MAX_NAME_BYTES ? BLOCK_READ | BLOCK_CUT : BLOCK_READ;
	OPAQUE(length);
	if (length > KERNEL_MAX_NAME_BYTES)
		length = KERNEL_MAX_NAME_BYTES;
	if (length && bpf_probe_read_kernel(end_of_hit(scratch), length, from) != 0) {
		text->status = BLOCK_UNREADABLE;
		length = 0;
	}
	text->length = length;
	scratch->length += length;
}

static __always_inline void fill_target(struct kernel_osd_hit *hit,
					struct ceph_osd_request *request)
{
	hit->pool = BPF_CORE_READ(request, r_t.base_oloc.pool);
	hit->pg_pool = BPF_CORE_READ(request, r_t.spgid.pgid.pool);
	hit->pg_seed = BPF_CORE_READ(request, r_t.spgid.pgid.seed);
	hit->pg_count = BPF_CORE_READ(request, r_t.pg_num);
	hit->flags = BPF_CORE_READ(request, r_t.flags);
	hit->is_paused = BPF_CORE_READ(request, r_t.paused);
	hit->osd = BPF_CORE_READ(request, r_t.osd);
	hit->primary = BPF_CORE_READ(request, r_t.acting.primary);
	hit->acting_count = BPF_CORE_READ(request, r_t.acting.size);
	bpf_core_read(hit->acting, sizeof(hit->acting), &request->r_t.acting.osds);
}

static __noinline void fill_op(struct scratch *scratch, struct kernel_osd_op *op,
			       struct ceph_osd_req_op *from)
{
	op->code = BPF_CORE_READ(from, op);
	op->output_bytes = BPF_CORE_READ(from, outdata_len);
	op->offset = BPF_CORE_READ(from, extent.offset);
	op->length = BPF_CORE_READ(from, extent.length);
	if (op->code != OPCODE_CALL)
		return;
	append_text(scratch, &op->class_name, BPF_CORE_READ(from, cls.class_name),
		    BPF_CORE_READ(from, cls.class_len));
	append_text(scratch, &op->method_name, BPF_CORE_READ(from, cls.method_name),
		    BPF_CORE_READ(from, cls.method_len));
}

static __always_inline struct scratch *describe_request(enum kernel_probe probe,
							struct ceph_osd_request *request)
{
	__u32 all_op_count = BPF_CORE_READ(request, r_num_ops);
	__u32 op_count = all_op_count < KERNEL_MAX_OPS ? all_op_count : KERNEL_MAX_OPS;
	struct scratch *scratch = begin_hit(probe, sizeof(struct kernel_osd_hit) +
							   op_count * sizeof(struct kernel_osd_op));
	struct ceph_string *name_space = BPF_CORE_READ(request, r_t.base_oloc.pool_ns);
	char *ops = (char *)request + bpf_core_field_offset(struct ceph_osd_request, r_ops);
	struct kernel_osd_hit *hit;

	if (!scratch)
		return NULL;
	hit = BODY_OF(scratch);
	fill_caller(&hit->request, BPF_CORE_READ(request, r_osdc, client));
	hit->request.owner = (__u64)request;
	hit->request.start_ns = BPF_CORE_READ(request, r_start_latency);
	hit->request.tid = BPF_CORE_READ(request, r_tid);
	hit->request.attempts = BPF_CORE_READ(request, r_attempts);
	hit->request.result = BPF_CORE_READ(request, r_result);
	hit->snapshot = BPF_CORE_READ(request, r_snapid);
	hit->reply_tid = BPF_CORE_READ(request, r_reply, hdr.tid);
	hit->op_count = op_count;
	hit->all_op_count = all_op_count;
	fill_target(hit, request);
	append_text(scratch, &hit->object, BPF_CORE_READ(request, r_t.base_oid.name),
		    (__u32)BPF_CORE_READ(request, r_t.base_oid.name_len));
	append_text(scratch, &hit->name_space,
		    (char *)name_space + bpf_core_field_offset(struct ceph_string, str),
		    name_space ? BPF_CORE_READ(name_space, len) : 0);
	for (__u64 i = 0; i < KERNEL_MAX_OPS && i < op_count; i++)
		fill_op(scratch, (struct kernel_osd_op *)(hit + 1) + i,
			(void *)(ops + i * bpf_core_type_size(struct ceph_osd_req_op)));
	return scratch;
}

static __always_inline int emit_request(enum kernel_probe probe, struct ceph_osd_request *request)
{
	struct scratch *scratch = describe_request(probe, request);

	if (scratch)
		emit_hit(scratch);
	return 0;
}

SEC("kprobe")
int osd_link(void *registers)
{
	return emit_request(KERNEL_OSD_LINK, SECOND_ARGUMENT(registers));
}

SEC("kprobe")
int osd_finish(void *registers)
{
	return emit_request(KERNEL_OSD_FINISH, FIRST_ARGUMENT(registers));
}

static __always_inline struct scratch *describe_found(__u64 node)
{
	return describe_request(KERNEL_OSD_FOUND, CONTAINER_OF(node, ceph_osd_request, r_node));
}

/* The session may have been freed, and its memory put to another use. */
static __always_inline bool belongs_to_walk(struct walk *walk, __u64 node)
{
	struct ceph_osd_request *request = CONTAINER_OF(node, ceph_osd_request, r_node);

	return (__u64)BPF_CORE_READ(request, r_osdc) == walk->client &&
	       BPF_CORE_READ(request, r_osd) ==
		       CONTAINER_OF(walk->requests.root, ceph_osd, o_requests);
}

static __always_inline __u64 requests_of_session(__u64 node)
{
	return (__u64)CONTAINER_OF(node, ceph_osd, o_node) + OFFSET_OF(ceph_osd, o_requests);
}

/* On handle_timeout. The requests without an OSD come first, and then those of each session. */
SEC("kprobe")
int walk_requests(void *registers)
{
	struct ceph_osd_client *client =
		CONTAINER_OF(FIRST_ARGUMENT(registers), ceph_osd_client, timeout_work.work);
	struct walk *walk = current_walk();

	if (!walk || BPF_CORE_READ(client, client) != CONTAINER_OF(client, ceph_client, osdc))
		return 0;
	*walk = (struct walk){ .client = (__u64)client };
	walk->requests.root = walk->client + OFFSET_OF(ceph_osd_client, homeless_osd.o_requests);
	walk->requests.key_offset =
		OFFSET_OF(ceph_osd_request, r_tid) - OFFSET_OF(ceph_osd_request, r_node);
	walk->requests.key_mask = ~0ull;
	walk->requests.max_key = BPF_CORE_READ(client, last_tid.counter);
	walk->sessions.root = walk->client + OFFSET_OF(ceph_osd_client, osds);
	walk->sessions.key_offset = OFFSET_OF(ceph_osd, o_osd) - OFFSET_OF(ceph_osd, o_node);
	walk->sessions.key_mask = walk->sessions.max_key = ~0u;
	return run_walk(walk, KERNEL_OSD_WALKED);
}
