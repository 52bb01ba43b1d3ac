/*
 * The kernel client's requests as kfstrace shows them. Operators' scripts cut these columns by
 * position, so none may move, be empty or hold white space.
 */
#pragma once

#include "schema/base/buffer.h"
#include "schema/row/row.h"

/* These append no newline. */
void kfstrace_append_mds_header(struct buffer *out);
void kfstrace_append_mds_row(struct buffer *out, const struct row *row);
void kfstrace_append_osd_header(struct buffer *out);
void kfstrace_append_osd_row(struct buffer *out, const struct row *row);
