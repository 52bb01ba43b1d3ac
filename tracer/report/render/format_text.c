#include "tracer/format/quantity.h"
#include "tracer/report/render/cells.h"
#include "tracer/report/render/formats.h"

#define PAGE_WIDTH 100
#define BAR_WIDTH 20
#define MAX_COLUMNS 32

/* Wraps TEXT. The first line starts with FIRST, and later lines are indented to match. */
static void append_paragraph(struct buffer *out, const char *first, const char *text)
{
	size_t indent = strlen(first), column = indent;

	buffer_append_string(out, first);
	while (*text) {
		size_t length = strcspn(text, " "), width = text_width(text, length);

		if (column > indent && column + 1 + width > PAGE_WIDTH) {
			buffer_printf(out, "\n%*s", (int)indent, "");
			column = indent;
		}
		if (column > indent) {
			buffer_append_char(out, ' ');
			column++;
		}
		buffer_append(out, text, length);
		column += width;
		text += length;
		if (*text == ' ')
			text++;
	}
	buffer_append_char(out, '\n');
}

static void append_bar(struct buffer *out, double share)
{
	static const char *const eighths[] = { " ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█" };
	size_t left = (size_t)((share < 1 ? share : 1) * 8 * BAR_WIDTH);

	buffer_append_char(out, ' ');
	for (size_t i = 0; i < BAR_WIDTH; i++, left -= min_u64(left, 8))
		buffer_append_string(out, eighths[min_u64(left, 8)]);
}

/* A bucket with even one op gets a visible bar. */
static void append_histogram(struct buffer *out, struct histogram_shape shape)
{
	static const char *const levels[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };

	for (size_t i = shape.first; i < shape.end; i++)
		buffer_append_string(out,
				     shape.ops[i] ? levels[7 * shape.ops[i] / shape.max_ops] : " ");
}

/* Appends a cell without its bar, or the column's title if ROW is NULL. */
static void append_content(struct buffer *out, const struct report_table *table,
			   const struct table_row *row, size_t index)
{
	if (!row)
		buffer_append_string(out, table->columns[index].title);
	else if (table->columns[index].unit == UNIT_HISTOGRAM)
		append_histogram(out, histogram_shape_of(table, index, &row->cells[index]));
	else
		cell_append(out, table->columns[index].unit, &row->cells[index]);
}

static size_t content_width(struct buffer *scratch, const struct report_table *table,
			    const struct table_row *row, size_t index)
{
	scratch->length = 0;
	append_content(scratch, table, row, index);
	return text_width(scratch->bytes, scratch->length);
}

static void append_line(struct buffer *out, const struct report_table *table,
			const struct table_row *row, const size_t *widths)
{
	RELEASED_BY(buffer_release) struct buffer cell = { 0 };

	for (size_t i = 0; i < table->column_count; i++) {
		enum unit unit = table->columns[i].unit;
		int padding;

		if (!widths[i])
			continue;
		padding = (int)(widths[i] - content_width(&cell, table, row, i));
		buffer_printf(out, "  %*s%s%*s", unit_is_numeric(unit) ? padding : 0, "",
			      buffer_string(&cell), unit_is_numeric(unit) ? 0 : padding, "");
		if (unit == UNIT_SHARE_BAR)
			append_bar(out, row && value_present(&row->cells[i]) ? row->cells[i].f : 0);
	}
	while (out->bytes[out->length - 1] == ' ')
		out->length--;
	buffer_append_char(out, '\n');
}

static void append_table(struct buffer *out, const struct document *doc,
			 const struct report_table *table)
{
	RELEASED_BY(buffer_release) struct buffer scratch = { 0 };
	const struct table_row *end = table->rows + table->row_count;
	size_t widths[MAX_COLUMNS] = { 0 }, hidden = 0;

	for (size_t i = 0; i < table->column_count; i++) {
		if (column_is_shown(doc, table, i))
			widths[i] = content_width(&scratch, table, NULL, i);
		for (const struct table_row *row = table->rows; widths[i] && row < end; row++) {
			if (!row->is_json_only)
				widths[i] =
					max_u64(widths[i], content_width(&scratch, table, row, i));
		}
	}
	buffer_printf(out, "\n== %s ==\n", table->title);
	if (table->note)
		append_paragraph(out, "", table->note);
	append_line(out, table, NULL, widths);
	for (const struct table_row *row = table->rows; row < end; row++) {
		if (row->is_json_only)
			hidden++;
		else
			append_line(out, table, row, widths);
	}
	if (hidden)
		buffer_printf(out, "  and %zu more: see --top, or --format json\n", hidden);
}

void report_append_text(struct buffer *out, const struct document *doc)
{
	static const char *const marks[] = {
		[SEVERITY_FAULT] = "! ", [SEVERITY_NOTE] = "* ", [SEVERITY_CLEAR] = "* "
	};

	buffer_append_string(out, "== Findings ==\n");
	for (size_t i = 0; i < doc->finding_count; i++) {
		const struct report_finding *finding = &doc->findings[i];

		append_paragraph(out, marks[finding->severity], finding->headline);
		if (finding->detail)
			append_paragraph(out, "    ", finding->detail);
		if (finding->advice)
			append_paragraph(out, "    ", finding->advice);
	}
	buffer_append_string(out, "\n== What the traces cover ==\n");
	append_paragraph(out, "", doc->scope);
	for (size_t i = 0; i < doc->gap_count; i++)
		append_paragraph(out, "- ", doc->gaps[i]);
	for (size_t i = 0; i < doc->table_count; i++) {
		if (table_is_shown(doc->tables[i]))
			append_table(out, doc, doc->tables[i]);
	}
}
