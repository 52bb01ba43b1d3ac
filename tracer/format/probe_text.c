#include "tracer/format/probe_text.h"

#include "tracer/format/field_format.h"
#include "tracer/format/value_format.h"

static bool has_request_id(const struct value *values)
{
	return value_present(&values[COLUMN_CLIENT]) && value_present(&values[COLUMN_TID]);
}

static bool is_shown_as_column(const void *row, const struct value *name)
{
	static const struct {
		const char *field;
		enum column_id column;
	} field_columns[] = {
		{ "osd", COLUMN_OSD }, { "pool", COLUMN_PG },	{ "seed", COLUMN_PG },
		{ "op", COLUMN_OP },   { "mds_op", COLUMN_OP }, { "fsid", COLUMN_FSID },
	};
	const struct value *values = ((const struct row *)row)->values;

	for (size_t i = 0; i < ARRAY_SIZE(field_columns); i++) {
		if (value_is_text(name, field_columns[i].field))
			return value_present(&values[field_columns[i].column]);
	}
	return has_request_id(values) &&
	       (value_is_text(name, "entity") || value_is_text(name, "client") ||
		value_is_text(name, "incarnation") || value_is_text(name, "tid"));
}

/* In the form that `cephtrace show` accepts. */
static void append_request_id(struct buffer *out, const struct value *values)
{
	const struct value *entity = &values[COLUMN_ENTITY];

	buffer_append_string(out, " request=");
	if (value_present(entity) && !value_is_text(entity, "client")) {
		format_word(out, TYPE_TEXT, entity);
		buffer_append_char(out, '.');
	}
	format_int(out, values[COLUMN_CLIENT].i);
	buffer_append_char(out, ':');
	format_uint(out, values[COLUMN_TID].u);
}

void row_append_words(struct buffer *out, const struct row *row, const enum column_id *ids,
		      size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (!value_present(&row->values[ids[i]]))
			continue;
		buffer_printf(out, " %s=", columns[ids[i]].name);
		format_word(out, columns[ids[i]].type, &row->values[ids[i]]);
	}
}

void probe_append_words(struct buffer *out, const struct row *row, bool with_request_id)
{
	static const enum column_id shown[] = { COLUMN_END, COLUMN_OSD, COLUMN_PG, COLUMN_OP };

	if (with_request_id && has_request_id(row->values))
		append_request_id(out, row->values);
	row_append_words(out, row, shown, ARRAY_SIZE(shown));
	fields_append_words(out, &row->values[COLUMN_FIELDS], is_shown_as_column, row);
}

void probe_append_row(struct buffer *out, const struct row *row)
{
	const struct value *values = row->values;

	format_word(out, TYPE_TEXT, &values[COLUMN_COMM]);
	buffer_append_char(out, '[');
	format_word(out, TYPE_UINT, &values[COLUMN_PID]);
	buffer_append_string(out, "] ");
	format_word(out, TYPE_TEXT, &values[COLUMN_PROBE]);
	if (row->table == TABLE_SPAN) {
		buffer_append_char(out, ' ');
		format_word(out, TYPE_TEXT, &values[COLUMN_STATE]);
		buffer_append_char(out, ' ');
		format_word(out, TYPE_UINT, &values[COLUMN_LATENCY]);
		buffer_append_string(out, " us");
	}
	probe_append_words(out, row, true);
}
