/*
 * The steps of a read plan. This is plain C over two helpers, bpf_probe_read_user and
 * bpf_probe_read_user_str, so that remote_read.c and the unit tests can run it in user space.
 *
 * Many masks and comparisons here cannot fail with a plan that the tracer compiled. They are for
 * the verifier, which checks the steps once and for any plan.
 */
#pragma once

#include <stdbool.h>

#include "bpf/opaque.h"
#include "schema/hit/hit.h"

#define STEP_FUNCTION static inline __attribute__((always_inline))

#define MATCHES_PER_CASE 8
/* Nothing is mapped below this, and a read that faults costs as much as the whole plan. */
#define LOWEST_ADDRESS 4096

STEP_FUNCTION struct block_view *view_of(struct scratch *scratch, __u64 block)
{
	OPAQUE(block);
	return &scratch->views[block & (PLAN_MAX_STEPS - 1)];
}

STEP_FUNCTION __u8 *hit_at(struct scratch *scratch, __u64 position)
{
	OPAQUE(position);
	return &scratch->hit[position & (HIT_MAX_BYTES - 1)];
}

struct unaligned_word {
	__u64 value;
} __attribute__((packed));

/* A packed access would become eight byte loads in BPF, where alignment does not matter. */
#ifdef __bpf__
#define WORD_AT(pointer) (*(__u64 *)(pointer))
#else
#define WORD_AT(pointer) (((struct unaligned_word *)(pointer))->value)
#endif

STEP_FUNCTION bool operand_get(struct scratch *scratch, const struct plan_operand *operand,
			       __u64 *number)
{
	const struct block_view *view;
	__u64 word;

	*number = operand->addend;
	if (operand->block == BLOCK_NONE)
		return true;
	view = view_of(scratch, operand->block);
	if (!view->start)
		return false;
	if (!operand->bits) {
		*number += view->address;
		return true;
	}
	word = WORD_AT(hit_at(scratch, view->start + operand->offset));
	word <<= (64 - operand->shift - operand->bits) & 63;
	if (operand->is_signed)
		*number += (__s64)word >> ((64 - operand->bits) & 63);
	else
		*number += word >> ((64 - operand->bits) & 63);
	return true;
}

STEP_FUNCTION bool has_room(const struct scratch *scratch, __u64 bytes)
{
	return scratch->length + sizeof(struct block_header) + bytes < HIT_MAX_BYTES;
}

STEP_FUNCTION __u8 *next_block_bytes(struct scratch *scratch)
{
	return hit_at(scratch, scratch->length) + sizeof(struct block_header);
}

STEP_FUNCTION void emit_header(struct scratch *scratch, __u32 status, __u32 length)
{
	__u8 *header = hit_at(scratch, scratch->length);

	header[0] = scratch->step;
	header[1] = status;
	header[2] = length;
	header[3] = length >> 8;
	scratch->length += sizeof(struct block_header);
}

/* Takes the LENGTH bytes at next_block_bytes into the hit. */
STEP_FUNCTION void emit_block(struct scratch *scratch, __u64 address, __u32 length, __u32 cut)
{
	struct block_view *view = view_of(scratch, scratch->step);

	emit_header(scratch, BLOCK_READ | cut, length);
	view->address = address;
	view->start = scratch->length;
	view->length = length;
	scratch->length += length;
}

STEP_FUNCTION void emit_failure(struct scratch *scratch, __u32 status)
{
	view_of(scratch, scratch->step)->start = 0;
	emit_header(scratch, status, 0);
}

STEP_FUNCTION __u32 give_up(struct scratch *scratch)
{
	scratch->header.truncated = 1;
	return STEP_END;
}

/* A short std::string keeps its bytes inline, so they may be in a block that was read already. */
STEP_FUNCTION bool emit_if_inside(struct scratch *scratch, const struct plan_step *step,
				  __u64 address, __u32 length, __u32 cut)
{
	const struct block_view *owner = view_of(scratch, step->address.block);
	struct block_view *view = view_of(scratch, scratch->step);
	__u64 offset = address - owner->address;

	if (step->address.block == BLOCK_OF_REGISTERS || offset > owner->length ||
	    offset + length > owner->length)
		return false;
	emit_header(scratch, BLOCK_INSIDE | cut, length);
	view->address = address;
	view->start = owner->start + offset;
	view->length = length;
	WORD_AT(hit_at(scratch, scratch->length)) = view->start;
	scratch->length += sizeof(__u16);
	return true;
}

STEP_FUNCTION __u32 copy_in(struct scratch *scratch, const struct plan_step *step, __u64 address,
			    __u64 length, __u32 cut)
{
	if (!has_room(scratch, length))
		return give_up(scratch);
	OPAQUE(length);
	if (length > READ_MAX_BYTES ||
	    (length && bpf_probe_read_user(next_block_bytes(scratch), length, (void *)address) < 0))
		emit_failure(scratch, BLOCK_UNREADABLE);
	else
		emit_block(scratch, address, length, cut);
	return step->next;
}

STEP_FUNCTION __u32 step_fixed(struct scratch *scratch, const struct plan_step *step)
{
	__u64 address;

	if (operand_get(scratch, &step->address, &address) &&
	    address - step->address.addend >= LOWEST_ADDRESS)
		return copy_in(scratch, step, address, step->max, 0);
	emit_failure(scratch, BLOCK_NO_ADDRESS);
	return step->next;
}

STEP_FUNCTION __u32 step_read(struct scratch *scratch, const struct plan_step *step)
{
	__u64 address, skip, count, length;
	__u32 cut = 0;

	if (!operand_get(scratch, &step->address, &address) ||
	    !operand_get(scratch, &step->skip, &skip) ||
	    !operand_get(scratch, &step->size, &count)) {
		emit_failure(scratch, BLOCK_NO_ADDRESS);
		return step->next;
	}
	if (step->kind == STEP_READ_TO) {
		length = count - address;
		count = length / step->unit_bytes;
		if ((__s64)length < 0 || count * step->unit_bytes != length)
			count = -1;
	}
	if ((__s64)count < 0) {
		emit_failure(scratch, BLOCK_UNREADABLE);
		return step->next;
	}
	if (count > step->max) {
		count = step->max;
		cut = BLOCK_CUT;
	}
	length = count * step->unit_bytes;
	if (length && address - step->address.addend < LOWEST_ADDRESS) {
		emit_failure(scratch, BLOCK_NO_ADDRESS);
		return step->next;
	}
	address += skip;
	if (emit_if_inside(scratch, step, address, length, cut))
		return step->next;
	return copy_in(scratch, step, address, length, cut);
}

STEP_FUNCTION __u32 step_string(struct scratch *scratch, const struct plan_step *step)
{
	/* One byte beyond the limit shows whether the string goes on, and one is for the NUL. */
	__u64 room = step->max + 2, address;
	long length;

	if (!operand_get(scratch, &step->address, &address) ||
	    address - step->address.addend < LOWEST_ADDRESS) {
		emit_failure(scratch, BLOCK_NO_ADDRESS);
		return step->next;
	}
	if (!has_room(scratch, room))
		return give_up(scratch);
	OPAQUE(room);
	if (room > READ_MAX_BYTES + 2)
		return give_up(scratch);
	length = bpf_probe_read_user_str(next_block_bytes(scratch), room, (void *)address) - 1;
	if (length < 0)
		emit_failure(scratch, BLOCK_UNREADABLE);
	else if (length > step->max)
		emit_block(scratch, address, step->max, BLOCK_CUT);
	else
		emit_block(scratch, address, length, 0);
	return step->next;
}

STEP_FUNCTION __u32 step_case(struct scratch *scratch, const struct read_plan *plan,
			      const struct plan_step *step)
{
	__u64 selector;

	if (!operand_get(scratch, &step->address, &selector))
		return step->otherwise;
	for (__u32 i = 0; i < MATCHES_PER_CASE && i < step->match_count; i++) {
		__u64 match = step->first_match + i;

		OPAQUE(match);
		if ((__u64)plan->matches[match & (PLAN_MAX_MATCHES - 1)] == selector)
			return step->next;
	}
	return step->otherwise;
}

STEP_FUNCTION __u32 *visits_of(struct scratch *scratch, const struct plan_step *step)
{
	__u64 depth = step->depth;

	OPAQUE(depth);
	return &scratch->visits[depth & (PLAN_MAX_LOOP_DEPTH - 1)];
}

STEP_FUNCTION __u32 step_each(struct scratch *scratch, const struct plan_step *step)
{
	const struct block_view *array = view_of(scratch, step->source);
	struct block_view *item = view_of(scratch, scratch->step);
	__u32 *visits = visits_of(scratch, step);
	__u32 offset = *visits * step->unit_bytes;

	if (!array->start || offset >= array->length) {
		*visits = 0;
		return step->otherwise;
	}
	++*visits;
	item->address = array->address + offset;
	item->start = array->start + offset;
	item->length = step->unit_bytes;
	return step->next;
}

STEP_FUNCTION __u32 step_list(struct scratch *scratch, const struct plan_step *step)
{
	__u32 *visits = visits_of(scratch, step);
	__u64 node, end;

	if (!operand_get(scratch, *visits ? &step->skip : &step->address, &node) ||
	    !operand_get(scratch, &step->size, &end)) {
		emit_failure(scratch, BLOCK_NO_ADDRESS);
	} else if (!node || node == end) {
		emit_failure(scratch, BLOCK_LIST_END);
	} else if (*visits >= step->max) {
		emit_failure(scratch, BLOCK_LIST_END | BLOCK_CUT);
	} else {
		++*visits;
		WORD_AT(next_block_bytes(scratch)) = node;
		emit_block(scratch, 0, sizeof(node), 0);
		return step->next;
	}
	*visits = 0;
	return step->otherwise;
}

/* Readies SCRATCH for a plan, once its header and REGISTER_COUNT registers are in the hit. */
STEP_FUNCTION void plan_begin(struct scratch *scratch, __u32 first_step, __u32 register_count)
{
	struct block_view *registers = &scratch->views[BLOCK_OF_REGISTERS];

	registers->start = sizeof(struct hit_header);
	registers->length = register_count * sizeof(__u64);
	scratch->header.truncated = 0;
	scratch->length = registers->start + registers->length;
	scratch->step = first_step;
	for (int i = 0; i < PLAN_MAX_LOOP_DEPTH; i++)
		scratch->visits[i] = 0;
}

/* Runs one step, and returns whether another follows. */
STEP_FUNCTION bool plan_step(struct scratch *scratch, const struct read_plan *plan)
{
	__u64 number = scratch->step;
	const struct plan_step *step;
	__u32 next;

	OPAQUE(number);
	step = &plan->steps[number & (PLAN_MAX_STEPS - 1)];
	if (!has_room(scratch, sizeof(__u64)))
		next = give_up(scratch);
	else if (step->kind == STEP_FIXED)
		next = step_fixed(scratch, step);
	else if (step->kind == STEP_READ || step->kind == STEP_READ_TO)
		next = step_read(scratch, step);
	else if (step->kind == STEP_CASE)
		next = step_case(scratch, plan, step);
	else if (step->kind == STEP_EACH)
		next = step_each(scratch, step);
	else if (step->kind == STEP_LIST)
		next = step_list(scratch, step);
	else
		next = step_string(scratch, step);
	scratch->step = next;
	return next != STEP_END;
}
