/* Finds by name, once for each probe, where its hits will have the fields that a row needs. */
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

/* Sets INDEXES[i] to the place in FIELDS of NEEDS[i], each of which must be there in its shape. */
bool field_layout_find(const struct field_list *fields, const struct field_need *needs,
		       size_t count, size_t *indexes, struct error *err);

/* For records that must consist of a single value of SHAPE. */
bool field_layout_check_single(const struct field *records, enum field_shape shape,
			       struct error *err);
