/* The table of `osdtrace -s`: each OSD's latency by op size. */
#pragma once

#include "schema/base/buffer.h"
#include "tracer/summary/size_summary.h"

/* A header, and a line for each cell. Nothing if there is no cell. */
void size_table_append(struct buffer *out, const struct size_summary *summary);
/* Says on standard error how many ops are not in the table and why, if there are any. */
void size_table_report_left_out(const struct size_summary *summary);
