/* Looks up a probe's fields by name, once, so that each hit can be read by index. */
#pragma once

#include "schema/profile/profile.h"

enum field_shape {
	SHAPE_NUMBER,
	SHAPE_TEXT,
	SHAPE_RECORDS, /* an array or a list */
	SHAPE_CASE,
};

struct field_need {
	const char *name;
	enum field_shape shape;
};

/* Sets INDEXES[i] to the position of NEEDS[i] in FIELDS. Fails if one is missing or misshapen. */
bool field_layout_find(const struct field_list *fields, const struct field_need *needs,
		       size_t count, size_t *indexes, struct error *err);

/* Fails unless each element of the array or list RECORDS has exactly one field, of SHAPE. */
bool field_layout_check_single(const struct field *records, enum field_shape shape,
			       struct error *err);
