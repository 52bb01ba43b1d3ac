#include "tracer/report/document.h"

#include <assert.h>
#include <stdarg.h>

#include "tracer/format/quantity.h"
#include "tracer/format/value_format.h"

#define CLUSTER_SHOWN_BYTES 8

const char *document_keep(struct document *document, struct buffer *text)
{
	const char *kept = arena_strdup(&document->arena, buffer_string(text));

	text->length = 0;
	return kept;
}

const char *document_phrase(struct document *document, const char *format, ...)
{
	RELEASED_BY(buffer_release) struct buffer out = { 0 };
	const struct value *text;
	uint64_t count = 0;
	va_list arguments;

	va_start(arguments, format);
	for (; *format; format++) {
		switch (*format == '%' ? *++format : '%') {
		case 's':
			buffer_append_string(&out, va_arg(arguments, const char *));
			break;
		case 'c':
			count = va_arg(arguments, uint64_t);
			quantity_count(&out, count);
			break;
		case 'p':
			buffer_append(&out, "s", count != 1);
			break;
		case 'd':
			quantity_duration(&out, va_arg(arguments, double));
			break;
		case 'n':
			quantity_number(&out, va_arg(arguments, double));
			break;
		case 'i':
			format_int(&out, va_arg(arguments, int));
			break;
		case 't':
			format_time(&out, va_arg(arguments, uint64_t));
			break;
		case 'v':
			text = va_arg(arguments, const struct value *);
			format_text(&out, COLUMN_OF_TYPE(TYPE_TEXT), text ?: &UNKNOWN_VALUE);
			break;
		default:
			buffer_append_char(&out, *format);
		}
	}
	va_end(arguments);
	return document_keep(document, &out);
}

void document_add_finding(struct document *document, struct finding finding)
{
	*APPEND(document->findings, document->finding_count) = finding;
}

void document_add_gap(struct document *document, const char *text)
{
	*APPEND(document->gaps, document->gap_count) = text;
}

struct table *document_add_table(struct document *document, struct table table)
{
	return *APPEND(document->tables, document->table_count) =
		       arena_copy(&document->arena, &table, sizeof(table));
}

struct table_row *table_add_row(struct document *document, struct table *table,
				const struct value *cells, size_t count)
{
	struct table_row *row = APPEND(table->rows, table->row_count);

	assert(count == table->field_count);
	row->cells = arena_copy(&document->arena, cells, count * sizeof(*cells));
	row->is_detail = table->max_shown && table->row_count > table->max_shown;
	return row;
}

void document_release(struct document *document)
{
	for (size_t i = 0; i < document->table_count; i++)
		free(document->tables[i]->rows);
	free((void *)document->tables);
	free(document->findings);
	free((void *)document->gaps);
	arena_release(&document->arena);
}

static int64_t rounded(double number)
{
	return (int64_t)(2 * number + (number < 0 ? -1 : 1)) / 2;
}

struct value cell_whole_quotient(double dividend, double divisor)
{
	double quotient = divisor > 0 ? dividend / divisor : 0;

	return divisor > 0 && quotient > -1e18 && quotient < 1e18 ? value_int(rounded(quotient))
								  : UNKNOWN_VALUE;
}

struct value cell_quotient(double dividend, double divisor)
{
	struct value scaled = cell_whole_quotient(dividend * 1e4, divisor);

	return (struct value){ .f = (double)scaled.i / 1e4, .state = scaled.state };
}

static size_t power_of(uint64_t number)
{
	return min_u64(number ? 64 - (size_t)__builtin_clzll(number) : 0, HISTOGRAM_POWERS - 1);
}

struct value cell_histogram(struct document *document, const struct histogram *histogram)
{
	size_t first = power_of(histogram->min), count = power_of(histogram->max) - first + 1;
	struct value *items = arena_alloc(&document->arena, 2 * count, sizeof(*items));

	for (size_t i = 0; i < count; i++) {
		items[2 * i] = value_uint((1ull << (first + i)) / 2);
		items[2 * i + 1] = value_uint(0);
	}
	for (size_t i = 0; i < histogram->bucket_count; i++) {
		if (histogram->buckets[i])
			items[2 * (power_of(histogram_bucket_start(i)) - first) + 1].u +=
				histogram->buckets[i];
	}
	return value_list(items, count);
}

struct histogram_shape histogram_shape_of(const struct table *table, size_t index,
					  const struct value *cell)
{
	struct histogram_shape shape = { 0 };

	/* The first row is that of all ops. */
	const struct value *all = &table->rows[0].cells[index];

	shape.first = power_of(all->items[0].u);
	shape.end = shape.first + all->length;
	for (size_t i = 0; i < cell->length; i++) {
		shape.ops[power_of(cell->items[2 * i].u)] = cell->items[2 * i + 1].u;
		shape.max_ops = max_u64(shape.max_ops, cell->items[2 * i + 1].u);
	}
	return shape;
}

bool table_is_shown(const struct table *table)
{
	return table->title && table->row_count;
}

bool field_is_shown(const struct document *document, const struct table *table, size_t index)
{
	const struct field *field = &table->fields[index];

	if (!field->title ||
	    (field->unit == UNIT_CLUSTER && !document->stats->has_several_clusters))
		return false;
	for (size_t i = 0; i < table->row_count; i++) {
		if (!table->rows[i].is_detail && value_present(&table->rows[i].cells[index]))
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
