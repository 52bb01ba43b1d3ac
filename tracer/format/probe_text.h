/* Formats a probe or span row as " NAME=VALUE" words that are safe in a terminal. */
#pragma once

#include "schema/base/buffer.h"
#include "schema/row/row.h"

/* Appends each of the columns IDS that has a value, in a row of any table. */
void row_append_words(struct buffer *out, const struct row *row, const enum column_id *ids,
		      size_t count);
/* Fields that also fill a column are printed once, as that column: pool and seed as pg=2.1f. */
void probe_append_words(struct buffer *out, const struct row *row, bool with_request_id);
/* COMM[PID] NAME, then a span's state and latency, then the words. */
void probe_append_row(struct buffer *out, const struct row *row);
