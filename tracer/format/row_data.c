#include "tracer/format/row_data.h"

#include "tracer/format/escape.h"
#include "tracer/format/value_format.h"

static bool is_printed(enum column_id column, enum table_id table)
{
	return column != COLUMN_SERIAL && table_has(table, column);
}

static bool is_in_csv(enum column_id column, unsigned tables)
{
	return column != COLUMN_SERIAL && tables_have(tables, column);
}

static bool holds_cut(const struct column *column, const struct value *value)
{
	if (value->state != VALUE_KNOWN)
		return value->state == VALUE_CUT;
	for (size_t i = 0; i < value->length * column->member_count; i++) {
		if (value->items[i].state == VALUE_CUT)
			return true;
	}
	return false;
}

static void write_cut_names(struct json_writer *json, const char *key, const struct row *row)
{
	json_open_array(json, key);
	for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
		if (is_printed(id, row->table) && holds_cut(&columns[id], &row->values[id]))
			json_string(json, NULL, columns[id].name);
	}
	json_close_array(json);
}

void row_write_json(struct json_writer *json, const struct row *row)
{
	json_open_object(json, NULL);
	json_string(json, "type", row_types[row->table].name);
	for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
		if (is_printed(id, row->table))
			format_json_member(json, columns[id].name, &columns[id], &row->values[id]);
	}
	write_cut_names(json, "cut", row);
	json_close_object(json);
}

void row_append_json(struct buffer *out, const struct row *row)
{
	row_write_json(&(struct json_writer){ .out = out }, row);
	buffer_append_char(out, '\n');
}

unsigned csv_tables(enum table_id table)
{
	unsigned shared = 0;

	if (!row_types[table].shares_csv_header)
		return 1u << table;
	for (enum table_id other = 0; other < TABLE_COUNT; other++) {
		if (row_types[other].shares_csv_header)
			shared |= 1u << other;
	}
	return shared;
}

void csv_append_header(struct buffer *out, unsigned tables)
{
	buffer_append_string(out, "type");
	for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
		if (!is_in_csv(id, tables))
			continue;
		buffer_append_char(out, ',');
		buffer_append_string(out, columns[id].name);
	}
	buffer_append_string(out, ",cut\n");
}

static void append_cell(struct buffer *out, struct buffer *scratch, const struct column *column,
			const struct value *value)
{
	if (column->type == TYPE_TEXT) {
		escape_csv(out, value->text, value->length);
	} else if (column->member_count) {
		scratch->length = 0;
		format_json(&(struct json_writer){ .out = scratch }, column, value);
		escape_csv_json(out, scratch->bytes, scratch->length);
	} else {
		format_plain(out, column->type, value);
	}
}

void row_append_csv(struct buffer *out, struct buffer *scratch, const struct row *row)
{
	unsigned tables = csv_tables(row->table);

	buffer_append_string(out, row_types[row->table].name);
	for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
		if (!is_in_csv(id, tables))
			continue;
		buffer_append_char(out, ',');
		if (value_present(&row->values[id]))
			append_cell(out, scratch, &columns[id], &row->values[id]);
	}
	scratch->length = 0;
	write_cut_names(&(struct json_writer){ .out = scratch }, NULL, row);
	buffer_append_char(out, ',');
	escape_csv_json(out, scratch->bytes, scratch->length);
	buffer_append_char(out, '\n');
}
