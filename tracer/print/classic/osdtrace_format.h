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
 * For scripts that skip a line unless each column has digits or a list. An absent value is printed
 * as 0. So is an unknown one, except for the total, and a final `unknown [...]` names those
 * columns.
 */
void osdtrace_append_classic_op(struct buffer *out, const struct row *row);
void osdtrace_append_timer(struct buffer *out, const struct row *row);
