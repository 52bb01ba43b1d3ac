/*
 * The first half of compiling a plan: from a profile's references to the memory that they touch.
 *
 * References that go through the same pointers end in the same memory_object, whose members can
 * then be fetched in one read.
 */
#pragma once

#include "schema/hit/hit.h"
#include "schema/profile/profile.h"

enum term_kind {
	TERM_UNAVAILABLE,
	TERM_CONSTANT, /* addend */
	TERM_LOAD,     /* the scalar at `offset` in `object`, plus addend */
	TERM_START,    /* the address of `object`, plus addend */
};

/* A number that is known once some memory has been read. */
struct plan_term {
	enum term_kind kind;
	struct memory_object *object;
	int64_t offset;
	struct scalar_type type;
	int64_t addend;
};

/* Bytes FROM up to TO of an object. */
struct byte_range {
	int64_t from, to;
	uint8_t block;	      /* the block with these bytes, once a step reads them */
	unsigned scope_depth; /* the depth of the scope that reads them */
};

struct memory_object {
	/* The object's address. Unavailable for the registers and for loop items. */
	struct plan_term pointer;
	struct byte_range *wanted;
	size_t wanted_count;
	struct byte_range *read;
	size_t read_count;
};

struct term_table {
	const struct architecture *architecture;
	const struct site *site;
	uint64_t register_mask;
	/* The registers come first, and each object before those that it points to. */
	struct memory_object **objects;
	size_t object_count;
};

void term_table_init(struct term_table *table, const struct architecture *architecture,
		     const struct site *site);
void term_table_release(struct term_table *table);

/* A new object, of which BLOCK holds the first BYTES while the scope at SCOPE_DEPTH lasts. */
struct memory_object *term_table_add_item(struct term_table *table, uint8_t block, int64_t bytes,
					  unsigned scope_depth);
/* Forgets what the scopes at SCOPE_DEPTH and deeper have read. */
void term_table_leave_scope(struct term_table *table, unsigned scope_depth);

/* ITEM is what REF_ITEM stands for. An omitted reference gives the constant 0. */
struct plan_term term_resolve(struct term_table *table, const struct ref *ref,
			      struct plan_term item);

/* Requests the memory that TERM needs, at least BYTES of it, unless a step has read it. */
void term_want(struct plan_term term, int64_t bytes);
/* For a term whose memory has been read. */
struct plan_operand term_operand(struct plan_term term);
