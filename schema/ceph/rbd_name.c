#include "schema/ceph/rbd_name.h"

#include <stdlib.h>

bool rbd_image_in(const struct value *stem, struct value *image)
{
	const char *start, *end, *dot;

	if (!stem->length)
		return false;
	start = stem->text + RBD_PREFIX_BYTES;
	end = stem->text + stem->length - 1;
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
	const struct value stem = rbd_stem_of(object);

	if (!rbd_image_in(&stem, &name->image))
		return false;
	memcpy(digits, object->text + object->length - RBD_NUMBER_DIGITS, RBD_NUMBER_DIGITS);
	name->number = strtoull(digits, NULL, 16);
	return strspn(digits, "0123456789abcdef") == RBD_NUMBER_DIGITS;
}
