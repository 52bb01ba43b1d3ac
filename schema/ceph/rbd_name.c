#include "schema/ceph/rbd_name.h"

#include <stdlib.h>

#define RBD_PREFIX "rbd_data."
#define RBD_PREFIX_BYTES (sizeof(RBD_PREFIX) - 1)
#define RBD_NUMBER_DIGITS 16

bool rbd_image_of(const struct value *object, struct value *image)
{
	const char *start, *end, *dot;

	if (object->state != VALUE_KNOWN ||
	    object->length < RBD_PREFIX_BYTES + RBD_NUMBER_DIGITS + 2 ||
	    memcmp(object->text, RBD_PREFIX, RBD_PREFIX_BYTES) != 0)
		return false;
	start = object->text + RBD_PREFIX_BYTES;
	end = object->text + object->length - RBD_NUMBER_DIGITS - 1;
	/* An image with a separate data pool has the id of its header's pool first. */
	dot = memchr(start, '.', (size_t)(end - start));
	if (dot && strspn(start, "0123456789") == (size_t)(dot - start))
		start = dot + 1;
	*image = value_text(start, (size_t)(end - start));
	return *end == '.' && start < end;
}

bool rbd_name_parse(const struct value *object, struct rbd_name *name)
{
	char digits[RBD_NUMBER_DIGITS + 1] = "";

	if (!rbd_image_of(object, &name->image))
		return false;
	memcpy(digits, object->text + object->length - RBD_NUMBER_DIGITS, RBD_NUMBER_DIGITS);
	name->number = strtoull(digits, NULL, 16);
	return strspn(digits, "0123456789abcdef") == RBD_NUMBER_DIGITS;
}
