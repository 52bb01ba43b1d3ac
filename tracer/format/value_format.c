#include "tracer/format/value_format.h"

#include "schema/base/scoped.h"
#include "tracer/format/escape.h"
#include "tracer/format/field_format.h"

void format_text(struct buffer *out, const struct column *column, const struct value *value)
{
	if (!value_present(value) || (!column->member_count && column->type != TYPE_TEXT)) {
		format_word(out, column->type, value);
		return;
	}
	if (column->member_count)
		format_json(&(struct json_writer){ .out = out }, column, value);
	else
		escape_text(out, value->text, value->length);
	if (value->state == VALUE_CUT)
		buffer_append_string(out, CUT_MARK);
}

static void write_scalar(struct json_writer *json, enum column_type type, const struct value *value)
{
	struct buffer *out = json_begin_value(json, NULL);
	bool quoted = type == TYPE_TIME || type == TYPE_PG;
	size_t start = out->length;

	if (quoted)
		buffer_append_char(out, '"');
	if (!format_plain(out, type, value)) {
		out->length = start;
		buffer_append_string(out, "null");
	} else if (quoted) {
		buffer_append_char(out, '"');
	}
}

/* VALUE is text, or a list of texts. */
static void write_hex(struct json_writer *json, const struct column *column,
		      const struct value *value)
{
	if (!value_present(value)) {
		json_null(json, NULL);
	} else if (column->type == TYPE_TEXT) {
		json_hex(json, NULL, value->text, value->length);
	} else {
		json_open_array(json, NULL);
		for (size_t i = 0; i < value->length; i++)
			write_hex(json, column->members, &value->items[i]);
		json_close_array(json);
	}
}

static void write_member(struct json_writer *json, const char *key, size_t key_length,
			 const struct column *column, const struct value *value)
{
	if (value->state == VALUE_ABSENT)
		return;
	json_key(json, key, key_length);
	if (format_json(json, column, value))
		return;
	json_hex_key(json, key, key_length);
	write_hex(json, column, value);
}

void format_json_member(struct json_writer *json, const char *key, const struct column *column,
			const struct value *value)
{
	write_member(json, key, strlen(key), column, value);
}

static void write_map(struct json_writer *json, const struct column *column,
		      const struct value *map)
{
	RELEASED_BY(buffer_release) struct buffer key = { 0 };

	json_open_object(json, NULL);
	for (size_t i = 0; i < map->length; i++) {
		const struct value *name = &map->items[2 * i];

		if (column->members[0].type == TYPE_TEXT && value_present(name)) {
			write_member(json, name->text, name->length, &column->members[1], name + 1);
			continue;
		}
		key.length = 0;
		format_word(&key, column->members[0].type, name);
		write_member(json, key.bytes, key.length, &column->members[1], name + 1);
	}
	json_close_object(json);
}

static void write_record(struct json_writer *json, const struct column *list,
			 const struct value *record)
{
	json_open_object(json, NULL);
	for (size_t i = 0; i < list->member_count; i++)
		format_json_member(json, list->members[i].name, &list->members[i], &record[i]);
	json_close_object(json);
}

/* Returns false if a text in the list is not UTF-8. Records report theirs by `_hex` keys. */
static bool write_list(struct json_writer *json, const struct column *column,
		       const struct value *list)
{
	bool exact = true;

	json_open_array(json, NULL);
	for (size_t i = 0; i < list->length; i++) {
		const struct value *record = &list->items[i * column->member_count];

		if (column->member_count == 1)
			exact &= format_json(json, column->members, record);
		else
			write_record(json, column, record);
	}
	json_close_array(json);
	return exact;
}

bool format_json(struct json_writer *json, const struct column *column, const struct value *value)
{
	if (!value_present(value))
		json_null(json, NULL);
	else if (column->type == TYPE_TEXT)
		return json_text(json, NULL, value->text, value->length);
	else if (column->type == TYPE_LIST)
		return write_list(json, column, value);
	else if (column->type == TYPE_MAP)
		write_map(json, column, value);
	else if (column->type == TYPE_FIELDS)
		fields_write_json(json, value);
	else
		write_scalar(json, column->type, value);
	return true;
}
