/*
 * OSD rows as osdtrace shows them. Operators' scripts cut these columns by position, so none up to
 * the op's latency may move or be left out, and whatever is new goes after that.
 */
#pragma once

#include "schema/base/buffer.h"
#include "schema/row/row.h"

/* These append no newline. */
void osdtrace_append_op(struct buffer *out, const struct row *row);
/*
 * For scripts that skip a line unless each column has digits or a list. Absent and unknown values
 * are printed as 0, except an unknown total latency. A final `unknown [...]` lists the unknown
 * ones.
 */
void osdtrace_append_classic_op(struct buffer *out, const struct row *row);
void osdtrace_append_timer(struct buffer *out, const struct row *row);
