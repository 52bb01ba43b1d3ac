/* What the row of a probe or a span holds, as " NAME=VALUE" words that are safe in a terminal. */
#pragma once

#include "schema/base/buffer.h"
#include "schema/row/row.h"

/* Fields that Ceph spells otherwise, such as a pool and a seed, appear as their columns do. */
void probe_append_words(struct buffer *out, const struct row *row, bool with_request_id);
/* COMM[PID] NAME, of a span its state and latency, and then the words. */
void probe_append_row(struct buffer *out, const struct row *row);
