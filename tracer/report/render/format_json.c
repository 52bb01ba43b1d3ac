/* Each finding, table row and gap has its own line, so that two reports are easy to diff. */
#include "tracer/format/value_format.h"
#include "tracer/report/render/cells.h"
#include "tracer/report/render/formats.h"

static void write_optional(struct json_writer *json, const char *key, const char *text)
{
	if (text)
		json_string(json, key, text);
}

static void write_finding(struct json_writer *json, const struct report_finding *finding)
{
	json_open_object(json, NULL);
	write_optional(json, "kind", finding->kind);
	write_optional(json, "headline", finding->headline);
	write_optional(json, "detail", finding->detail);
	write_optional(json, "advice", finding->advice);
	json_close_object(json);
}

static void write_cells(struct json_writer *json, const struct report_table *table,
			const struct table_row *row)
{
	for (size_t i = 0; i < table->column_count; i++) {
		if (table->columns[i].key)
			format_json_member(json, table->columns[i].key,
					   unit_column(table->columns[i].unit), &row->cells[i]);
	}
}

static void write_nested(struct json_writer *json, const struct report_table *table)
{
	json_open_array(json, table->key);
	for (size_t i = 0; i < table->row_count; i++) {
		json_open_object(json, NULL);
		write_cells(json, table, &table->rows[i]);
		json_close_object(json);
	}
	json_close_array(json);
}

static void write_row(struct json_writer *json, const char *key, const struct report_table *table,
		      const struct table_row *row)
{
	json_open_object(json, key);
	write_cells(json, table, row);
	for (size_t i = 0; i < ARRAY_SIZE(row->nested) && row->nested[i]; i++)
		write_nested(json, row->nested[i]);
	json_close_object(json);
}

/* Consecutive tables with the same key share one array. */
static void write_tables(struct json_writer *json, const struct document *doc)
{
	const char *open_key = NULL;

	for (size_t i = 0; i < doc->table_count; i++) {
		const struct report_table *table = doc->tables[i];

		if (!table->key || table->is_nested)
			continue;
		if (open_key && strcmp(open_key, table->key) != 0) {
			json_close_array(json);
			open_key = NULL;
		}
		if (table->is_json_object) {
			json_new_line(json);
			write_row(json, table->key, table, table->rows);
			continue;
		}
		if (!open_key) {
			json_new_line(json);
			json_open_array(json, table->key);
			open_key = table->key;
		}
		for (size_t row = 0; row < table->row_count; row++) {
			json_new_line(json);
			write_row(json, NULL, table, &table->rows[row]);
		}
	}
	if (open_key)
		json_close_array(json);
}

void report_append_json(struct buffer *out, const struct document *doc)
{
	struct json_writer json = { .out = out };

	json_open_object(&json, NULL);
	json_open_array(&json, "findings");
	for (size_t i = 0; i < doc->finding_count; i++) {
		json_new_line(&json);
		write_finding(&json, &doc->findings[i]);
	}
	json_close_array(&json);
	write_tables(&json, doc);
	json_new_line(&json);
	json_open_array(&json, "gaps");
	for (size_t i = 0; i < doc->gap_count; i++) {
		json_new_line(&json);
		json_string(&json, NULL, doc->gaps[i].text);
	}
	json_close_array(&json);
	json_close_object(&json);
	buffer_append_char(out, '\n');
}
