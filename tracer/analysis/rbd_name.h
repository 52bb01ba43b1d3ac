/* The name of an RBD image's data object: rbd_data.[POOL.]IMAGE.NUMBER */
#pragma once

#include "schema/value.h"

struct rbd_name {
	struct value image; /* its id; points into the object's name */
	uint64_t number;    /* of the object in the image */
};

bool rbd_name_parse(const struct value *object, struct rbd_name *name);
/* Quicker, as it does not look at the number. */
bool rbd_image_of(const struct value *object, struct value *image);
