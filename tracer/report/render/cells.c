#include "tracer/report/render/cells.h"

#include "tracer/format/quantity.h"
#include "tracer/format/value_format.h"

#define CLUSTER_SHOWN_BYTES 8

struct histogram_shape histogram_shape_of(const struct report_table *table, size_t index,
					  const struct value *cell)
{
	struct histogram_shape shape = { 0 };

	/* The first row counts all ops, so its range covers every other row's. */
	const struct value *all = &table->rows[0].cells[index];

	shape.first = histogram_power_of(all->items[0].u);
	shape.end = shape.first + all->length;
	for (size_t i = 0; i < cell->length; i++) {
		shape.ops[histogram_power_of(cell->items[2 * i].u)] = cell->items[2 * i + 1].u;
		shape.max_ops = max_u64(shape.max_ops, cell->items[2 * i + 1].u);
	}
	return shape;
}

bool table_is_shown(const struct report_table *table)
{
	return table->title && table->row_count;
}

bool column_is_shown(const struct document *doc, const struct report_table *table, size_t index)
{
	const struct report_column *column = &table->columns[index];

	if (!column->title || (column->unit == UNIT_CLUSTER && !doc->has_several_clusters))
		return false;
	for (size_t i = 0; i < table->row_count; i++) {
		if (!table->rows[i].is_json_only && value_present(&table->rows[i].cells[index]))
			return true;
	}
	return false;
}

bool unit_is_numeric(enum unit unit)
{
	return unit == UNIT_ID || (unit >= UNIT_COUNT && unit <= UNIT_SHARE_BAR);
}

static void append_figure(struct buffer *out, enum unit unit, const struct value *cell)
{
	if (unit == UNIT_COUNT) {
		quantity_count(out, cell->u);
	} else if (unit == UNIT_DURATION) {
		quantity_duration(out, (double)cell->i);
	} else if (unit == UNIT_BYTES) {
		quantity_bytes(out, (double)cell->u);
	} else if (unit == UNIT_NUMBER) {
		quantity_number(out, cell->f);
	} else if (unit == UNIT_BYTE_RATE) {
		quantity_bytes(out, cell->f);
		buffer_append_string(out, "/s");
	} else {
		buffer_printf(out, "%.1f%%", 100 * cell->f);
	}
}

void cell_append(struct buffer *out, enum unit unit, const struct value *cell)
{
	struct value shortened;

	if (cell->state == VALUE_ABSENT || unit == UNIT_HISTOGRAM)
		return;
	if (!value_present(cell)) {
		buffer_append_string(out, UNKNOWN_MARK);
	} else if (unit == UNIT_LABEL) {
		buffer_append(out, cell->text, cell->length);
	} else if (unit == UNIT_TEXT || unit == UNIT_CLUSTER) {
		shortened = *cell;
		if (unit == UNIT_CLUSTER)
			shortened.length = (uint32_t)min_u64(cell->length, CLUSTER_SHOWN_BYTES);
		format_text(out, COLUMN_OF_TYPE(TYPE_TEXT), &shortened);
	} else if (unit == UNIT_FLAG) {
		buffer_append_string(out, cell->u ? "yes" : "no");
	} else if (unit < UNIT_COUNT) {
		format_text(out, unit_column(unit), cell);
	} else {
		append_figure(out, unit, cell);
	}
}

const struct column *unit_column(enum unit unit)
{
	static const struct column id[] = { { .name = "id", .type = TYPE_INT } };
	static const struct column bucket[] = { { .name = "from_us", .type = TYPE_UINT },
						{ .name = "ops", .type = TYPE_UINT } };
	static const struct column types[] = {
		[UNIT_TEXT] = { .type = TYPE_TEXT },
		[UNIT_LABEL] = { .type = TYPE_TEXT },
		[UNIT_CLUSTER] = { .type = TYPE_TEXT },
		[UNIT_ID] = { .type = TYPE_INT },
		[UNIT_IDS] = { .type = TYPE_LIST, .members = id, .member_count = 1 },
		[UNIT_PG] = { .type = TYPE_PG },
		[UNIT_TIME] = { .type = TYPE_TIME },
		[UNIT_FLAG] = { .type = TYPE_BOOL },
		[UNIT_COUNT] = { .type = TYPE_UINT },
		[UNIT_DURATION] = { .type = TYPE_INT },
		[UNIT_BYTES] = { .type = TYPE_UINT },
		[UNIT_NUMBER] = { .type = TYPE_FLOAT },
		[UNIT_BYTE_RATE] = { .type = TYPE_FLOAT },
		[UNIT_SHARE] = { .type = TYPE_FLOAT },
		[UNIT_SHARE_BAR] = { .type = TYPE_FLOAT },
		[UNIT_HISTOGRAM] = { .type = TYPE_LIST, .members = bucket, .member_count = 2 },
	};

	return &types[unit];
}
