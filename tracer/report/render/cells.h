/* What the renderers share: which tables and columns to show, and how to show a cell. */
#pragma once

#include "tracer/report/document.h"

/* The type that a cell has in the JSON. */
const struct column *unit_column(enum unit unit);

/* The rest is for text and HTML. */
bool table_is_shown(const struct report_table *table);
bool column_is_shown(const struct document *doc, const struct report_table *table, size_t index);
bool unit_is_numeric(enum unit unit);
/* The output is safe in a terminal. It is empty for a histogram, and for an absent value. */
void cell_append(struct buffer *out, enum unit unit, const struct value *cell);

/* One cell's ops by power of two, and the range of powers that its whole column is drawn over. */
struct histogram_shape {
	uint64_t ops[HISTOGRAM_POWERS], max_ops;
	size_t first, end;
};

struct histogram_shape histogram_shape_of(const struct report_table *table, size_t index,
					  const struct value *cell);
