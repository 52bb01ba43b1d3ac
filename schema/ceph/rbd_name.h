/* The name of an RBD image's data object: rbd_data.[POOL.]IMAGE.NUMBER */
#pragma once

#include "schema/row/value.h"

#define RBD_PREFIX "rbd_data."
#define RBD_PREFIX_BYTES (sizeof(RBD_PREFIX) - 1)
#define RBD_NUMBER_DIGITS 16

struct rbd_name {
	struct value image; /* its id; points into the object's name */
	uint64_t number;    /* of the object in the image */
};

bool rbd_name_parse(const struct value *object, struct rbd_name *name);

/* What comes before the number, and so is the same for all of an image. Empty if it is of none. */
static inline struct value rbd_stem_of(const struct value *object)
{
	bool has_stem = object->state == VALUE_KNOWN &&
			object->length >= RBD_PREFIX_BYTES + RBD_NUMBER_DIGITS + 2 &&
			!memcmp(object->text, RBD_PREFIX, RBD_PREFIX_BYTES);

	return value_text(object->text, has_stem ? object->length - RBD_NUMBER_DIGITS : 0);
}

bool rbd_image_in(const struct value *stem, struct value *image);
