#include "tracer/format/value_format.h"
#include "tracer/report/render/formats.h"

static void append_text(struct buffer *out, const char *key, const char *text)
{
	struct value value = value_string(text);

	if (text)
		format_json_member(out, key, COLUMN_OF_TYPE(TYPE_TEXT), &value);
}

/* One element a line, so that the output can be read and compared as it is. */
static void begin_element(struct buffer *out)
{
	buffer_append_string(out, out->bytes[out->length - 1] == '[' ? "\n" : ",\n");
}

static void append_row(struct buffer *out, const struct table *table, const struct table_row *row)
{
	buffer_append_char(out, '{');
	for (size_t i = 0; i < table->field_count; i++) {
		if (table->fields[i].key)
			format_json_member(out, table->fields[i].key,
					   unit_column(table->fields[i].unit), &row->cells[i]);
	}
	buffer_append_char(out, '}');
}

static void append_tables(struct buffer *out, const struct document *document)
{
	const char *open_key = "";

	for (size_t i = 0; i < document->table_count; i++) {
		const struct table *table = document->tables[i];

		if (!table->key)
			continue;
		if (table->is_single) {
			buffer_printf(out, ",\n\"%s\":", table->key);
			append_row(out, table, table->rows);
			continue;
		}
		if (!strcmp(open_key, table->key))
			out->length--; /* the array's end */
		else
			buffer_printf(out, ",\n\"%s\":[", table->key);
		open_key = table->key;
		for (size_t row = 0; row < table->row_count; row++) {
			begin_element(out);
			append_row(out, table, &table->rows[row]);
		}
		buffer_append_char(out, ']');
	}
}

void report_append_json(struct buffer *out, const struct document *document)
{
	buffer_append_string(out, "{\"findings\":[");
	for (size_t i = 0; i < document->finding_count; i++) {
		const struct finding *finding = &document->findings[i];

		begin_element(out);
		buffer_append_char(out, '{');
		append_text(out, "kind", finding->kind);
		append_text(out, "headline", finding->headline);
		append_text(out, "detail", finding->detail);
		append_text(out, "advice", finding->advice);
		buffer_append_char(out, '}');
	}
	buffer_append_char(out, ']');
	append_tables(out, document);
	buffer_append_string(out, ",\n\"gaps\":[");
	for (size_t i = 0; i < document->gap_count; i++) {
		struct value text = value_string(document->gaps[i]);

		begin_element(out);
		format_json(out, COLUMN_OF_TYPE(TYPE_TEXT), &text);
	}
	buffer_append_string(out, "]}\n");
}
