/* Selects the rows of probes and spans by their fields: --field. */
#pragma once

#include "schema/row/fields.h"
#include "tracer/filter/glob.h"

/* A zeroed struct accepts every row. */
struct field_filter {
	struct field_test *tests;
	size_t count;
};

/* An option parser for a struct field_filter. */
bool option_field_test(void *destination, const char *text, struct error *err);

/* Every test must pass, except that several `=` tests of one field are alternatives. */
bool field_filter_accepts(const struct field_filter *filter, const struct value *fields);
void field_filter_release(struct field_filter *filter);
