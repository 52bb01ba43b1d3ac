/* The name of an RBD image's data object: rbd_data.[POOL.]IMAGE.NUMBER */
#pragma once

#include "schema/row/value.h"

struct rbd_name {
	struct value image; /* its id; points into the object's name */
	uint64_t number;    /* of the object in the image */
};

bool rbd_name_parse(const struct value *object, struct rbd_name *name);
/* Finds only the image's id, and does not check that the number is hexadecimal. */
bool rbd_image_of(const struct value *object, struct value *image);
