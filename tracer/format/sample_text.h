/* The line of text for a host sample. JSON and CSV have all of its values. */
#pragma once

#include "schema/base/buffer.h"
#include "schema/row/row.h"

/* Appends no newline. */
void sample_append_row(struct buffer *out, const struct row *row);
