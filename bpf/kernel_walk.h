/*
 * A bounded walk of a kernel client's trees of requests, which sends a hit for each request.
 *
 * No lock is held. The kernel changes a red-black tree so that a search from its root ends, but a
 * search during a rotation can miss nodes, and a node can be freed at any time. So the walk keeps
 * no pointer into a tree: each step searches from the root for the next key, reads the request, and
 * searches again. A step whose two searches differ is repeated.
 *
 * The functions that are not static are verified once each, however often they run.
 */
#pragma once

#include "bpf/kernel_request.h"

#define MAX_TREE_DEPTH 48
#define MAX_REPEATS 256
#define BATCHES 64
#define STEPS_PER_BATCH 128

struct tree_node {
	__u64 address; /* of its rb_node; 0 for none */
	__u64 key;
};

struct tree_search {
	__u64 root;	  /* the address of the rb_root */
	__s64 key_offset; /* from a node's rb_node */
	__u64 key_mask;	  /* for a key of less than 64 bits */
	__u64 min_key, max_key;
	struct tree_node found;
};

struct walk {
	__u64 client;
	struct tree_search requests; /* its `root` is 0 once it has no more */
	struct tree_search sessions; /* its `root` is 0 in a client with one tree of requests */
	__u32 request_count, repeat_count;
	__u32 outcome; /* enum kernel_walk_outcome */
};

/* The kernel runs one kprobe's program at a time on a CPU. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct walk));
	__uint(max_entries, 1);
} walks SEC(".maps");

/* The file that includes this one defines these. */
static __always_inline struct scratch *describe_found(__u64 node);
static __always_inline bool belongs_to_walk(struct walk *walk, __u64 node);
static __always_inline __u64 requests_of_session(__u64 node);

int search_tree(int is_of_sessions);
int walk_step(void);
int walk_batch(void);
int walk_requests(void *registers);

static __always_inline struct walk *current_walk(void)
{
	__u32 first = 0;

	return bpf_map_lookup_elem(&walks, &first);
}

/* Finds the node with the least key in the search's range. Fails if the tree makes no sense. */
__noinline int search_tree(int is_of_sessions)
{
	struct walk *walk = current_walk();
	struct tree_search *search;
	struct rb_root *root;
	struct rb_node *node;

	if (!walk)
		return false;
	search = is_of_sessions ? &walk->sessions : &walk->requests;
	search->found = (struct tree_node){ 0 };
	root = (struct rb_root *)search->root;
	if (bpf_core_read(&node, sizeof(__u64), &root->rb_node))
		return false;
	for (int depth = 0; depth < MAX_TREE_DEPTH && node; depth++) {
		__u64 key;

		if (bpf_probe_read_kernel(&key, sizeof(key), (char *)node + search->key_offset))
			return false;
		key &= search->key_mask;
		if (key < search->min_key) {
			node = BPF_CORE_READ(node, rb_right);
			continue;
		}
		if (key <= search->max_key)
			search->found = (struct tree_node){ (__u64)node, key };
		node = BPF_CORE_READ(node, rb_left);
	}
	return !node;
}

static __always_inline bool finds_again(struct walk *walk, bool is_of_sessions)
{
	struct tree_search *search = is_of_sessions ? &walk->sessions : &walk->requests;
	struct tree_node first = search->found;

	return search_tree(is_of_sessions) && search->found.address == first.address &&
	       search->found.key == first.key;
}

/* These two return false if the step must be repeated. */
static __always_inline bool take_session(struct walk *walk)
{
	if (!search_tree(true) || !finds_again(walk, true))
		return false;
	if (!walk->sessions.found.address) {
		walk->sessions.root = 0;
		return true;
	}
	walk->sessions.min_key = walk->sessions.found.key + 1;
	walk->requests.root = requests_of_session(walk->sessions.found.address);
	walk->requests.min_key = 0;
	return true;
}

static __always_inline bool take_request(struct walk *walk)
{
	struct scratch *scratch;

	if (!search_tree(false))
		return false;
	if (!walk->requests.found.address) {
		if (!finds_again(walk, false))
			return false;
		walk->requests.root = 0;
		return true;
	}
	if (walk->request_count >= KERNEL_WALK_MAX_REQUESTS) {
		walk->outcome = WALK_AT_BOUND;
		return true;
	}
	scratch = describe_found(walk->requests.found.address);
	if (!scratch)
		return false;
	if (!finds_again(walk, false) || !belongs_to_walk(walk, walk->requests.found.address)) {
		release_scratch(scratch);
		return false;
	}
	emit_hit(scratch);
	walk->request_count++;
	walk->requests.min_key = walk->requests.found.key + 1;
	return true;
}

/* The walk leaves half of the ring to the hits of the other probes, which cannot wait. */
static __always_inline bool ring_has_room(void)
{
	return bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) <
	       bpf_ringbuf_query(&ring, BPF_RB_RING_SIZE) / 2;
}

/* This and walk_batch return whether the walk goes on. */
__noinline int walk_step(void)
{
	struct walk *walk = current_walk();

	if (!walk)
		return false;
	if (!walk->requests.root && !walk->sessions.root)
		walk->outcome = WALK_COMPLETE;
	else if (walk->repeat_count > MAX_REPEATS || !ring_has_room())
		walk->outcome = WALK_INTERRUPTED;
	else if (walk->requests.root)
		walk->repeat_count += !take_request(walk);
	else
		walk->repeat_count += !take_session(walk);
	return walk->outcome == WALK_RUNNING;
}

__noinline int walk_batch(void)
{
	for (int i = 0; i < STEPS_PER_BATCH; i++) {
		if (!walk_step())
			return false;
	}
	return true;
}

/* The caller has set up WALK. Its last hit says how it ended. */
static __always_inline int run_walk(struct walk *walk, enum kernel_probe end)
{
	struct scratch *scratch;

	for (int i = 0; i < BATCHES; i++) {
		if (!walk_batch())
			break;
	}
	scratch = begin_hit(end, sizeof(struct kernel_walk_end));
	if (!scratch)
		return 0;
	*(struct kernel_walk_end *)BODY_OF(scratch) = (struct kernel_walk_end){
		.client = walk->client,
		.outcome = walk->outcome == WALK_RUNNING ? WALK_AT_BOUND : walk->outcome,
	};
	emit_hit(scratch);
	return 0;
}

#define OFFSET_OF(type, member) ((__s64)bpf_core_field_offset(struct type, member))
#define CONTAINER_OF(address, type, member) \
	((struct type *)((__u64)(address)-OFFSET_OF(type, member)))
