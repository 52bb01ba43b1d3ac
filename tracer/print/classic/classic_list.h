/* The bracketed lists in the lines of the classic tools. */
#pragma once

#include "schema/base/buffer.h"
#include "schema/row/row.h"

typedef void (*value_printer)(struct buffer *out, const struct value *value);

/* LIST is a value of COLUMN, and need not be present. A cut one has CUT_MARK as its last entry. */
void classic_append_list(struct buffer *out, enum column_id column, const struct value *list,
			 const char *separator, value_printer print_record);

/* One record of `ops` as one word: `write`, `call(rbd.get_size)`. */
void classic_append_op(struct buffer *out, const struct value *op);
void classic_append_extent(struct buffer *out, const struct value *op, const char *separator);

/* As one word: `[0,NONE,1]`. */
void classic_append_acting(struct buffer *out, const struct value *acting);
