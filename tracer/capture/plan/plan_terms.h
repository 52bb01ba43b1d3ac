/*
 * The first half of compiling a plan: from a profile's references to the memory that they touch.
 *
 * References that go through the same pointers end in the same object. The members wanted of one
 * object can then be fetched together.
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
struct term {
	enum term_kind kind;
	struct object *object;
	int64_t offset;
	struct scalar_type type;
	int64_t addend;
};

/* Bytes FROM up to TO of an object. */
struct span {
	int64_t from, to;
	uint8_t block;	      /* that holds them, once a step reads them */
	unsigned scope_depth; /* of that step */
};

struct object {
	/* Where it is. Unavailable for the registers and for items, which no step reads whole. */
	struct term pointer;
	struct span *wanted;
	size_t wanted_count;
	struct span *read;
	size_t read_count;
};

struct term_table {
	const struct architecture *architecture;
	const struct site *site;
	uint64_t register_mask;
	/* The registers come first, and each object before those that it points to. */
	struct object **objects;
	size_t object_count;
};

void term_table_init(struct term_table *table, const struct architecture *architecture,
		     const struct site *site);
void term_table_release(struct term_table *table);

/* A new object, of which BLOCK holds the first BYTES while the scope at SCOPE_DEPTH lasts. */
struct object *term_table_add_item(struct term_table *table, uint8_t block, int64_t bytes,
				   unsigned scope_depth);
/* Forgets what the scopes at SCOPE_DEPTH and deeper have read. */
void term_table_leave_scope(struct term_table *table, unsigned scope_depth);

/* ITEM is what REF_ITEM stands for. A reference that is not there is the constant 0. */
struct term term_resolve(struct term_table *table, const struct ref *ref, struct term item);

/* Asks for the memory that TERM needs and no step has read: at least BYTES from where it starts. */
void term_want(struct term term, int64_t bytes);
/* For a term whose memory has been read. */
struct plan_operand term_operand(struct term term);
