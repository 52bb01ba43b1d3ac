#include "tracer/analysis/rbd_name.h"

#include <stdlib.h>

#define PREFIX "rbd_data."
#define PREFIX_BYTES (sizeof(PREFIX) - 1)
#define NUMBER_DIGITS 16

bool rbd_image_of(const struct value *object, struct value *image)
{
	const char *start, *end, *dot;

	if (object->state != VALUE_KNOWN || object->length < PREFIX_BYTES + NUMBER_DIGITS + 2 ||
	    memcmp(object->text, PREFIX, PREFIX_BYTES) != 0)
		return false;
	start = object->text + PREFIX_BYTES;
	end = object->text + object->length - NUMBER_DIGITS - 1;
	/* An image with a separate data pool has the id of its header's pool first. */
	dot = memchr(start, '.', (size_t)(end - start));
	if (dot && strspn(start, "0123456789") == (size_t)(dot - start))
		start = dot + 1;
	*image = value_text(start, (size_t)(end - start));
	return *end == '.' && start < end;
}

bool rbd_name_parse(const struct value *object, struct rbd_name *name)
{
	char digits[NUMBER_DIGITS + 1] = "";

	if (!rbd_image_of(object, &name->image))
		return false;
	memcpy(digits, object->text + object->length - NUMBER_DIGITS, NUMBER_DIGITS);
	name->number = strtoull(digits, NULL, 16);
	return strspn(digits, "0123456789abcdef") == NUMBER_DIGITS;
}
