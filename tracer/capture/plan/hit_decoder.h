/*
 * Gets a probe's fields out of the bytes of a hit.
 *
 * There is one value for each field, in the profile's order. An array or list is a list of records
 * with one member for each of its fields. A case is a list of one such record if it matched, and
 * absent if it did not. Any bytes are safe to decode: a field that they do not hold is unknown.
 */
#pragma once

#include "schema/base/cursor.h"
#include "schema/row/value.h"
#include "tracer/capture/plan/plan.h"

struct decoded_block {
	const uint8_t *bytes; /* NULL if it was not read */
	size_t length;	      /* 0 if it was not read */
	uint64_t address;     /* only if the plan has address fields */
};

/* A zeroed struct is ready for use. */
struct hit_decoder {
	uint64_t unreadable_blocks; /* in all hits so far */

	struct arena values;
	const struct plan *plan;
	const uint8_t *body, *body_end;
	struct cursor rest;
	struct decoded_block blocks[PLAN_MAX_STEPS];
};

void hit_decoder_release(struct hit_decoder *decoder);

/* BODY is what follows the header. The values point into it, and last until the next call. */
const struct value *hit_decode(struct hit_decoder *decoder, const struct plan *plan,
			       const void *body, size_t length);
