#include "tracer/capture/poll/list_walk.h"

#include <errno.h>

#include "schema/base/clock.h"
#include "schema/elf/mappings.h"
#include "tracer/capture/host/procfs.h"

#define MAX_TRIES 3
#define MAX_TREE_DEPTH 64
#define MAX_COMPARED_NOTE_BYTES 256

/* Where a container is in memory. What its step does not have is 0. */
struct container_bounds {
	uint64_t data, end, count;
};

/* The place of an element in its container. */
struct list_node {
	uint64_t address;
	uint64_t before; /* in a linked list, the node that led to it; 0 for the first */
};

struct list_nodes {
	struct list_node *items;
	size_t count;
};

struct walker {
	struct remote_reader *reader;
	const struct list_walk *walk;
	enum walk_result result;
	uint64_t addresses[LIST_MAX_STEPS + 1]; /* of the root, then of each step's element */
	/* How each step got to its element. */
	struct container_bounds bounds[LIST_MAX_STEPS];
	struct list_node nodes[LIST_MAX_STEPS];
};

/* Returns false. */
static bool note_result(struct walker *walker, enum walk_result result)
{
	if (result > walker->result)
		walker->result = result;
	return false;
}

static bool can_go_on(struct walker *walker, size_t node_count)
{
	if (node_count >= WALK_MAX_NODES || monotonic_ns() > walker->walk->deadline_ns)
		note_result(walker, WALK_CUT);
	return walker->result < WALK_CUT;
}

static bool read_word(struct walker *walker, uint64_t address, size_t bytes, uint64_t *word)
{
	*word = 0;
	errno = 0;
	if (process_read_memory(walker->walk->pid, address, word, bytes))
		return true;
	return errno == EPERM && note_result(walker, WALK_DENIED);
}

static bool read_link(struct walker *walker, uint64_t node, int32_t offset, uint64_t *link)
{
	return read_word(walker, node + (uint64_t)offset, sizeof(*link), link);
}

static bool links_to(struct walker *walker, uint64_t node, int32_t offset, uint64_t target)
{
	uint64_t link;

	return read_link(walker, node, offset, &link) && link == target;
}

/* A reference that is absent, or that passes through a null pointer, gives 0. */
static bool read_ref(struct walker *walker, const struct ref *ref, uint64_t *word)
{
	const struct scalar_type *type = &ref->type;

	*word = 0;
	if (type->kind == SCALAR_NONE)
		return true;
	*word = walker->addresses[polled_list_level(walker->walk->list, ref->base)];
	for (size_t i = 0; i < ref->offset_count && *word; i++) {
		uint64_t place = *word + (uint64_t)ref->offsets[i];
		bool is_last = i + 1 == ref->offset_count;

		if (is_last && type->kind == SCALAR_ADDRESS)
			*word = place;
		else if (!read_word(walker, place,
				    is_last ? (type->shift + type->bits + 7u) / 8 : 8, word))
			return false;
	}
	*word = *word >> type->shift & UINT64_MAX >> (64 - type->bits);
	return true;
}

static bool read_bounds(struct walker *walker, const struct list_step *step,
			struct container_bounds *bounds)
{
	return read_ref(walker, &step->data, &bounds->data) &&
	       read_ref(walker, &step->end, &bounds->end) &&
	       read_ref(walker, &step->count, &bounds->count);
}

static bool has_same_bounds(struct walker *walker, size_t level)
{
	struct container_bounds now;

	return read_bounds(walker, &walker->walk->list->steps[level], &now) &&
	       !memcmp(&now, &walker->bounds[level], sizeof(now));
}

static bool collect_array(struct walker *walker, const struct list_step *step,
			  const struct container_bounds *bounds, struct list_nodes *nodes)
{
	uint64_t bytes = bounds->end - bounds->data;
	uint64_t count = step->count.type.kind ? bounds->count : bytes / step->stride;

	if (!step->count.type.kind && (bounds->end < bounds->data || bytes % step->stride))
		return false;
	while (nodes->count < count && can_go_on(walker, nodes->count)) {
		uint64_t address = bounds->data + nodes->count * step->stride;

		*APPEND(nodes->items, nodes->count) = (struct list_node){ address, 0 };
	}
	return true;
}

/*
 * A node may leave the list at any moment, and then link to itself or into another list. So its
 * `next` counts only if its `previous` is still right afterwards. A cycle ends at a node whose
 * `previous` is another, or else at the count.
 */
static bool collect_linked(struct walker *walker, const struct list_step *step,
			   const struct container_bounds *bounds, struct list_nodes *nodes)
{
	struct list_node node = { bounds->data, 0 };

	while (node.address && node.address != bounds->end) {
		uint64_t next;

		if (!can_go_on(walker, nodes->count) ||
		    !read_link(walker, node.address, step->next_offset, &next) ||
		    next == node.address)
			return false;
		if (step->has_previous ? !links_to(walker, node.address, step->previous_offset,
						   node.before ?: bounds->end)
				       : nodes->count == bounds->count)
			return false;
		*APPEND(nodes->items, nodes->count) = node;
		node = (struct list_node){ next, node.address };
	}
	return node.address == bounds->end;
}

/* In key order. A subtree whose top does not point back to PARENT is left out. */
static bool collect_tree(struct walker *walker, const struct list_step *step, uint64_t node,
			 uint64_t parent, unsigned depth, struct list_nodes *nodes)
{
	uint64_t left, right;
	bool is_left_whole;

	if (!node)
		return true;
	if (depth == MAX_TREE_DEPTH || !can_go_on(walker, nodes->count) ||
	    !links_to(walker, node, step->parent_offset, parent) ||
	    !read_link(walker, node, step->left_offset, &left) ||
	    !read_link(walker, node, step->right_offset, &right) || (left && left == right))
		return false;
	is_left_whole = collect_tree(walker, step, left, node, depth + 1, nodes);
	*APPEND(nodes->items, nodes->count) = (struct list_node){ node, 0 };
	return collect_tree(walker, step, right, node, depth + 1, nodes) && is_left_whole;
}

/* Returns whether NODES is the whole container. */
static bool collect(struct walker *walker, size_t level, struct list_nodes *nodes)
{
	const struct list_step *step = &walker->walk->list->steps[level];
	struct container_bounds *bounds = &walker->bounds[level];
	bool is_whole = true;

	nodes->count = 0;
	if (!read_bounds(walker, step, bounds))
		return false;
	if (step->kind == LIST_STEP_ARRAY)
		is_whole = collect_array(walker, step, bounds, nodes);
	else if (step->kind == LIST_STEP_LINKED)
		is_whole = collect_linked(walker, step, bounds, nodes);
	else if (step->kind == LIST_STEP_TREE)
		is_whole = collect_tree(walker, step, bounds->data, bounds->end, 0, nodes);
	else if (bounds->data)
		*APPEND(nodes->items, nodes->count) = (struct list_node){ bounds->data, 0 };
	is_whole &= !step->count.type.kind || nodes->count == bounds->count;
	/* An allocator chains its free blocks, and one-way links can lead into that chain. */
	if (!is_whole && step->kind == LIST_STEP_LINKED && !step->has_previous)
		nodes->count = 0;
	return is_whole;
}

/* Climbs to the top, since a rotation changes a node's parent and leaves it in the tree. */
static bool is_in_tree(struct walker *walker, const struct list_step *step, uint64_t end,
		       uint64_t node)
{
	uint64_t parent, top;

	for (unsigned depth = 0; depth < MAX_TREE_DEPTH; depth++, node = parent) {
		if (!read_link(walker, node, step->parent_offset, &parent))
			return false;
		if (parent == end)
			return read_ref(walker, &step->data, &top) && top == node;
		if (!links_to(walker, parent, step->left_offset, node) &&
		    !links_to(walker, parent, step->right_offset, node))
			return false;
	}
	return false;
}

/*
 * A node that has left the list may be in another, or link to itself. So it must follow the node
 * that it followed when it was collected, or have become the first.
 */
static bool is_in_linked(struct walker *walker, size_t level)
{
	const struct list_step *step = &walker->walk->list->steps[level];
	const struct list_node *node = &walker->nodes[level];
	uint64_t first;

	if (!step->has_previous && !has_same_bounds(walker, level))
		return false;
	if (node->before && links_to(walker, node->before, step->next_offset, node->address) &&
	    (!step->has_previous ||
	     links_to(walker, node->address, step->previous_offset, node->before)))
		return true;
	return read_ref(walker, &step->data, &first) && first == node->address;
}

static bool step_still_holds(struct walker *walker, size_t level)
{
	const struct list_step *step = &walker->walk->list->steps[level];

	if (step->kind == LIST_STEP_TREE)
		return is_in_tree(walker, step, walker->bounds[level].end,
				  walker->nodes[level].address);
	if (step->kind == LIST_STEP_LINKED)
		return is_in_linked(walker, level);
	return has_same_bounds(walker, level);
}

static bool is_still_linked(void *context)
{
	struct walker *walker = context;

	for (size_t level = walker->walk->list->step_count; level-- > 0;) {
		if (!step_still_holds(walker, level))
			return false;
	}
	return true;
}

static void visit_element(struct walker *walker)
{
	const struct list_walk *walk = walker->walk;
	const struct value *fields =
		remote_read_element(walker->reader, walk->pid, walk->profile, walk->list,
				    walker->addresses, is_still_linked, walker);

	if (!fields)
		note_result(walker, WALK_TORN);
	else if (!walk->visit(walk->context, fields))
		note_result(walker, WALK_CUT);
}

static void walk_from(struct walker *walker, size_t level)
{
	const struct polled_list *list = walker->walk->list;
	struct list_nodes nodes = { 0 };

	if (level == list->step_count) {
		visit_element(walker);
		return;
	}
	for (int tries = 1; !collect(walker, level, &nodes); tries++) {
		if (tries == MAX_TRIES || walker->result >= WALK_CUT) {
			note_result(walker, WALK_TORN);
			break;
		}
	}
	for (size_t i = 0; i < nodes.count && can_go_on(walker, 0); i++) {
		walker->nodes[level] = nodes.items[i];
		walker->addresses[level + 1] =
			nodes.items[i].address + (uint64_t)list->steps[level].element_offset;
		walk_from(walker, level + 1);
	}
	free(nodes.items);
}

enum walk_result list_walk(struct remote_reader *reader, const struct list_walk *walk)
{
	struct walker walker = { .reader = reader, .walk = walk, .addresses = { walk->root } };
	uint64_t first_word;

	if (walk->pid & HIT_PID_FOREIGN)
		return WALK_DENIED;
	if (!read_word(&walker, walk->root, walk->list->pointer_vaddr ? 8 : 1, &first_word))
		return walker.result ?: WALK_TORN;
	if (walk->list->pointer_vaddr)
		walker.addresses[0] = first_word;
	if (walker.addresses[0])
		walk_from(&walker, 0);
	return walker.result;
}

/* The notes hold the build-id. Unlike an inode's number, they are the same through any overlay. */
static bool has_notes_at(uint32_t pid, const struct elf_file *elf, uint64_t bias)
{
	uint8_t ours[MAX_COMPARED_NOTE_BYTES], theirs[MAX_COMPARED_NOTE_BYTES];
	bool has_notes = false;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf->elf, i, &segment); i++) {
		size_t bytes = min_u64(segment.p_filesz, sizeof(ours));

		if (segment.p_type != PT_NOTE)
			continue;
		if (!elf_file_read(elf, segment.p_offset, ours, bytes) ||
		    !process_read_memory(pid, bias + segment.p_vaddr, theirs, bytes) ||
		    memcmp(ours, theirs, bytes) != 0)
			return false;
		has_notes = true;
	}
	return has_notes;
}

static bool find_code_segment(const struct elf_file *elf, GElf_Phdr *segment)
{
	for (int i = 0; gelf_getphdr(elf->elf, i, segment); i++) {
		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X))
			return true;
	}
	return false;
}

uint64_t list_root_variable(uint32_t pid, const struct elf_file *elf,
			    const struct polled_list *list)
{
	RELEASED_BY(mapping_reader_close) struct mapping_reader reader = { 0 };
	struct mapping mapping;
	struct error why;
	GElf_Phdr code;

	errno = 0;
	if (!find_code_segment(elf, &code))
		return 0;
	if (!mapping_reader_open(&reader, pid, &why)) {
		errno = why.code == EACCES ? EPERM : why.code;
		return 0;
	}
	while (errno != EPERM && mapping_reader_next(&reader, &mapping)) {
		uint64_t bias = mapping.start - mapping.file_offset + code.p_offset - code.p_vaddr;

		if (has_notes_at(pid, elf, bias))
			return bias + list->pointer_vaddr;
	}
	return 0;
}
