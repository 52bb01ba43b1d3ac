/*
 * A client op as radostrace shows it, on the terminal and in its CSV file. Operators' scripts cut
 * these columns by position, so none may move, be empty or hold white space before `ops`.
 */
#pragma once

#include "schema/base/buffer.h"
#include "schema/row/row.h"

/* These append no newline. */
void radostrace_append_header(struct buffer *out);
void radostrace_append_row(struct buffer *out, const struct row *row);

/* These append a whole line. SCRATCH is working space that the caller keeps between rows. */
void radostrace_append_csv_header(struct buffer *out);
void radostrace_append_csv(struct buffer *out, struct buffer *scratch, const struct row *row);
