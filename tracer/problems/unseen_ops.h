/* Where the traces cannot show ops that were stuck before the recording began. */
#pragma once

#include "schema/base/buffer.h"
#include "tracer/problems/problems.h"

/* Whether a trace was recorded by a version that read no list of open ops. */
bool unseen_ops_in_old_trace(const struct trace_summary *summary);

/*
 * Appends a sentence that names the processes of one reason among PROBLEMS's `unpolled` events. It
 * is safe in a terminal. Returns false if there is no further reason. *POSITION starts at 0.
 */
bool unseen_ops_describe_next(const struct trace_problems *problems, size_t *position,
			      struct buffer *out);
