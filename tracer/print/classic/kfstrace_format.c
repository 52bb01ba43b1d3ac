#include "tracer/print/classic/kfstrace_format.h"

#include <inttypes.h>
#include <time.h>

#include "schema/base/memory.h"
#include "schema/base/scoped.h"
#include "schema/base/utf8.h"
#include "tracer/format/quantity.h"
#include "tracer/format/value_format.h"
#include "tracer/print/classic/classic_list.h"

#define COMMAND_CHARACTERS 12
#define FILE_CHARACTERS 32
#define MICROSECONDS "\u03bcs"

/* A table ends with a zeroed row. */
struct kfstrace_field {
	const char *title;
	size_t width; /* in characters, without the space after it */
	enum column_id column;
	/* NULL for the column's default format. It appends nothing for an unknown value. */
	void (*print)(struct buffer *out, const struct row *row);
};

/* When the last reply came; for an open op, when it was last known to be open. */
static void print_time(struct buffer *out, const struct row *row)
{
	const struct value *safe = &row->values[COLUMN_SAFE];
	const struct value *elapsed = value_present(safe) ? safe : &row->values[COLUMN_LATENCY];
	time_t seconds = (time_t)((row_time_us(row) + elapsed->u) / 1000000);
	struct tm local;

	if (value_present(&row->values[COLUMN_TIME]) && !value_present(elapsed))
		return;
	if (row_time_us(row) && localtime_r(&seconds, &local))
		buffer_printf(out, "%02d:%02d:%02d", local.tm_hour, local.tm_min, local.tm_sec);
}

static void append_start_of(struct buffer *out, struct value name, size_t characters)
{
	size_t length = 0;
	uint32_t ignored;

	if (!value_present(&name))
		return;
	for (; characters && length < name.length; characters--)
		length += utf8_decode(name.text + length, name.length - length, &ignored) ?: 1;
	name.length = (uint32_t)length;
	format_word(out, TYPE_TEXT, &name);
}

static void print_command(struct buffer *out, const struct row *row)
{
	append_start_of(out, row->values[COLUMN_COMM], COMMAND_CHARACTERS);
}

/* The last component of the request's path; for a rename or a link, of the new path. */
static void print_file(struct buffer *out, const struct row *row)
{
	const struct value *new_path = &row->values[COLUMN_NEW_PATH];
	struct value name = value_present(new_path) ? *new_path : row->values[COLUMN_PATH];
	const char *slash = value_present(&name) && name.length
				    ? memrchr(name.text, '/', name.length - 1)
				    : NULL;

	if (slash) {
		name.length -= (uint32_t)(slash + 1 - name.text);
		name.text = slash + 1;
	}
	append_start_of(out, name, FILE_CHARACTERS);
}

/* Rounds down, so that a duration never appears longer than it was. */
static void append_duration(struct buffer *out, const struct value *duration)
{
	uint64_t unit_us = duration->u < 1000000 ? 1000 : 1000000;

	if (!value_present(duration))
		return;
	if (duration->u < 1000)
		buffer_printf(out, "%" PRIu64 MICROSECONDS, duration->u);
	else
		buffer_printf(out, "%" PRIu64 ".%" PRIu64 "%s", duration->u / unit_us,
			      duration->u % unit_us / (unit_us / 10), unit_us == 1000 ? "ms" : "s");
}

static void print_unsafe(struct buffer *out, const struct row *row)
{
	append_duration(out, &row->values[COLUMN_UNSAFE]);
}

/* An open op shows its age here, as in ">1.5s", since no other column can. */
static void print_safe(struct buffer *out, const struct row *row)
{
	bool has_age = row_is_open(row) && value_present(&row->values[COLUMN_LATENCY]);

	if (has_age)
		buffer_append_char(out, '>');
	append_duration(out, &row->values[has_age ? COLUMN_LATENCY : COLUMN_SAFE]);
}

static void print_result(struct buffer *out, const struct row *row)
{
	const struct value *result = &row->values[COLUMN_RESULT];

	if (value_present(result))
		buffer_append_string(out, result->i < 0 ? "ERR" : "OK");
}

static void print_seed(struct buffer *out, const struct row *row)
{
	if (value_present(&row->values[COLUMN_PG]))
		format_hex(out, pg_seed(row->values[COLUMN_PG].u));
}

static void print_direction(struct buffer *out, const struct row *row)
{
	if (value_present(&row->values[COLUMN_WRITE]))
		buffer_append_string(out, row->values[COLUMN_WRITE].u ? "WRITE" : "READ");
}

static void print_acting(struct buffer *out, const struct row *row)
{
	const struct value *primary = &row->values[COLUMN_PRIMARY];
	struct value acting = row->values[COLUMN_ACTING];
	SCOPED_FREE struct value *reordered = NULL;

	for (size_t i = 1; value_present(primary) && value_present(&acting) && i < acting.length;
	     i++) {
		if (!value_present(&acting.items[i]) || acting.items[i].i != primary->i)
			continue;
		reordered = memory_alloc(acting.length, sizeof(*reordered));
		for (size_t j = 1; j < acting.length; j++)
			reordered[j] = acting.items[j <= i ? j - 1 : j];
		reordered[0] = *primary;
		acting.items = reordered;
		break;
	}
	classic_append_acting(out, &acting);
}

static void print_op(struct buffer *out, const struct value *op)
{
	classic_append_op(out, op);
	if (op[OP_OFFSET].state == VALUE_ABSENT && op[OP_LENGTH].state == VALUE_ABSENT)
		return;
	buffer_append_char(out, '(');
	classic_append_extent(out, op, ",");
	buffer_append_char(out, ')');
}

static void print_ops(struct buffer *out, const struct row *row)
{
	classic_append_list(out, COLUMN_OPS, &row->values[COLUMN_OPS], ",", print_op);
}

static void print_latency(struct buffer *out, const struct row *row)
{
	if (format_plain(out, TYPE_UINT, &row->values[COLUMN_LATENCY]))
		buffer_append_string(out, MICROSECONDS);
}

static const struct kfstrace_field caller_fields[] = {
	{ "TIME", 9, .print = print_time },
	{ "PID", 8, .column = COLUMN_PID },
	{ "COMMAND", COMMAND_CHARACTERS + 1, .print = print_command },
	{ "CLIENT_ID", 10, .column = COLUMN_CLIENT },
	{ "TID", 8, .column = COLUMN_TID },
	{ 0 },
};

static const struct kfstrace_field mds_fields[] = {
	{ "MDS", 4, .column = COLUMN_MDS },
	{ "OP", 9, .column = COLUMN_OP },
	{ "FILE", FILE_CHARACTERS + 1, .print = print_file },
	{ "ATTEMPTS", 9, .column = COLUMN_ATTEMPTS },
	{ "UNSAFE_LAT", 11, .print = print_unsafe },
	{ "SAFE_LAT", 9, .print = print_safe },
	{ "RESULT", 0, .print = print_result },
	{ 0 },
};

static const struct kfstrace_field osd_fields[] = {
	{ "POOL", 5, .column = COLUMN_POOL },
	{ "PG", 4, .print = print_seed },
	{ "OP", 6, .print = print_direction },
	{ "ACTING_SET", 14, .print = print_acting },
	{ "OBJECT", 39, .column = COLUMN_OBJECT },
	{ "ATTEMPTS", 9, .column = COLUMN_ATTEMPTS },
	{ "OPS", 37, .print = print_ops },
	{ "LATENCY(us)", 0, .print = print_latency },
	{ 0 },
};

/* ROW is NULL for the header. */
static void append_fields(struct buffer *out, const struct kfstrace_field *field,
			  const struct row *row)
{
	for (; field->title; field++) {
		size_t start = out->length, characters;

		if (!row)
			buffer_append_string(out, field->title);
		else if (field->print)
			field->print(out, row);
		else
			format_word(out, columns[field->column].type, &row->values[field->column]);
		if (out->length == start)
			buffer_append_string(out, UNKNOWN_MARK);
		if (!field->width)
			break;
		characters = text_width(out->bytes + start, out->length - start);
		do
			buffer_append_char(out, ' ');
		while (characters++ < field->width);
	}
}

void kfstrace_append_mds_row(struct buffer *out, const struct row *row)
{
	append_fields(out, caller_fields, row);
	append_fields(out, mds_fields, row);
}

void kfstrace_append_mds_header(struct buffer *out)
{
	kfstrace_append_mds_row(out, NULL);
}

void kfstrace_append_osd_row(struct buffer *out, const struct row *row)
{
	append_fields(out, caller_fields, row);
	append_fields(out, osd_fields, row);
}

void kfstrace_append_osd_header(struct buffer *out)
{
	kfstrace_append_osd_row(out, NULL);
}
