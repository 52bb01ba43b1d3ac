/*
 * A plan: one probe at one site, compiled into the steps that the BPF program runs, and into the
 * map that gets the fields back out of its hits. It points into the probe's profile.
 */
#pragma once

#include "schema/hit/hit.h"
#include "schema/profile/profile.h"

/* The fields of the probe itself, of a case, or of one item of an array or list. */
struct plan_scope {
	/* These steps read the fixed blocks that the scope's fields share. They run first. */
	uint8_t first_step;
	uint8_t step_count;
	struct plan_field *fields; /* in the profile's order */
	size_t field_count;
};

struct plan_field {
	const struct field *field;
	bool available;		     /* false if it needs an argument that the site does not have */
	struct plan_operand operand; /* a scalar's value, or a case's selector */
	/* The step that reads the text or the array, or walks the list. */
	uint8_t step;
	uint8_t item_block; /* the block that holds an array's current item */
	struct plan_scope scope;
};

struct plan {
	struct arena arena;
	const struct profile *profile;
	const struct probe *probe;
	struct read_plan steps;
	struct plan_scope scope;
	bool has_address_fields; /* if so, the decoder must compute each block's address */
};

struct plan *plan_compile(const struct profile *profile, const struct probe *probe,
			  const struct site *site, struct error *err);
void plan_destroy(struct plan *plan);
DEFINE_SCOPED(plan, plan_destroy)

/* Whether the two plans make identical hits, so that their sites can share one BPF program. */
bool plan_equals(const struct plan *a, const struct plan *b);
