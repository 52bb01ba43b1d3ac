/* Turns a request's vector of OSDOp, as a probe captures it, into the columns `ops` and `size`. */
#pragma once

#include "schema/profile/profile.h"
#include "schema/row/row.h"

struct op_list_layout {
	size_t width;
	size_t op[4];
	size_t call[3];
};

bool op_list_bind(const struct field *ops, struct op_list_layout *layout, struct error *err);

/* The row's values point into CAPTURED and ARENA. */
void op_list_fill(const struct op_list_layout *layout, const struct value *captured,
		  struct arena *arena, struct row *row);

/* Fills one record of `ops`, except for the class and method of a call. */
void op_list_describe(struct value *op, struct value code, struct value offset, struct value length,
		      struct arena *arena);
/* The total length of the extents in OPS, a value of the column `ops`. */
struct value op_list_size(const struct value *ops);
