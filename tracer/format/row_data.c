#include "tracer/format/row_data.h"

#include "tracer/format/escape.h"
#include "tracer/format/value_format.h"

static bool is_printed(enum column_id column, unsigned tables)
{
	return column != COLUMN_SERIAL && (columns[column].tables & tables);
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

static void append_cut_names(struct buffer *out, const struct row *row)
{
	bool any = false;

	buffer_append_char(out, '[');
	for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
		if (!is_printed(id, 1u << row->table) || !holds_cut(&columns[id], &row->values[id]))
			continue;
		buffer_append(out, ",", any);
		escape_json(out, columns[id].name, strlen(columns[id].name));
		any = true;
	}
	buffer_append_char(out, ']');
}

void row_append_json(struct buffer *out, const struct row *row)
{
	buffer_append_string(out, "{\"type\":\"");
	buffer_append_string(out, table_names[row->table]);
	buffer_append_char(out, '"');
	for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
		if (is_printed(id, 1u << row->table))
			format_json_member(out, columns[id].name, &columns[id], &row->values[id]);
	}
	buffer_append_string(out, ",\"cut\":");
	append_cut_names(out, row);
	buffer_append_string(out, "}\n");
}

unsigned csv_tables(enum table_id table)
{
	const unsigned apart = IN(EVENT) | IN_SUMMARY;

	return apart & 1u << table ? 1u << table : IN_ALL & ~apart;
}

void csv_append_header(struct buffer *out, unsigned tables)
{
	buffer_append_string(out, "type");
	for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
		if (!is_printed(id, tables))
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
		format_json(scratch, column, value);
		escape_csv_json(out, scratch->bytes, scratch->length);
	} else {
		format_plain(out, column->type, value);
	}
}

void row_append_csv(struct buffer *out, struct buffer *scratch, const struct row *row)
{
	unsigned tables = csv_tables(row->table);

	buffer_append_string(out, table_names[row->table]);
	for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
		if (!is_printed(id, tables))
			continue;
		buffer_append_char(out, ',');
		if (value_present(&row->values[id]))
			append_cell(out, scratch, &columns[id], &row->values[id]);
	}
	scratch->length = 0;
	append_cut_names(scratch, row);
	buffer_append_char(out, ',');
	escape_csv_json(out, scratch->bytes, scratch->length);
	buffer_append_char(out, '\n');
}
