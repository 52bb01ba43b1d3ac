#include "tracer/print/classic/radostrace_format.h"

#include "tracer/format/escape.h"
#include "tracer/format/value_format.h"
#include "tracer/print/classic/classic_list.h"

#define OBJECT_GAP "     "

struct radostrace_field {
	const char *title;
	size_t width; /* with the space before it */
	enum column_id column;
	value_printer print; /* for a present value; NULL for the default format */
};

static void print_ops(struct buffer *out, const struct value *ops)
{
	classic_append_list(out, COLUMN_OPS, ops, " ", classic_append_op);
}

static void print_seed(struct buffer *out, const struct value *pg)
{
	format_hex(out, pg_seed(pg->u));
}

static void print_direction(struct buffer *out, const struct value *write)
{
	buffer_append_char(out, write->u ? 'W' : 'R');
}

static const struct radostrace_field aligned_fields[] = {
	{ "pid", 8, COLUMN_PID, NULL },
	{ "client", 8, COLUMN_CLIENT, NULL },
	{ "tid", 8, COLUMN_TID, NULL },
	{ "pool", 6, COLUMN_POOL, NULL },
	{ "pg", 4, COLUMN_PG, print_seed },
	{ "acting", 16, COLUMN_ACTING, classic_append_acting },
	{ "WR", 4, COLUMN_WRITE, print_direction },
	{ "size", 9, COLUMN_SIZE, NULL },
	{ "latency", 9, COLUMN_LATENCY, NULL },
};
static const struct radostrace_field object_field = { .column = COLUMN_OBJECT };
static const struct radostrace_field ops_field = { .column = COLUMN_OPS, .print = print_ops };

static void append_field(struct buffer *out, const struct radostrace_field *field,
			 const struct row *row)
{
	const struct value *value = &row->values[field->column];

	if (field->print && value_present(value))
		field->print(out, value);
	else
		format_word(out, columns[field->column].type, value);
}

/* Pads what was appended since START on its left, with one space at least. */
static void align_right(struct buffer *out, size_t start, size_t width)
{
	size_t length = out->length - start;
	size_t padding = length < width ? width - length : 1;

	buffer_reserve(out, padding);
	memmove(out->bytes + start + padding, out->bytes + start, length);
	memset(out->bytes + start, ' ', padding);
	out->length += padding;
}

/* An unreadable extent counts too, so that a later op's extent is not shown in its place. */
static const struct value *first_op_with_extent(const struct row *row)
{
	const struct value *ops = &row->values[COLUMN_OPS];

	for (size_t i = 0; value_present(ops) && i < ops->length; i++) {
		const struct value *op = &ops->items[i * OP_MEMBER_COUNT];

		if (op[OP_OFFSET].state != VALUE_ABSENT || op[OP_LENGTH].state != VALUE_ABSENT)
			return op;
	}
	return NULL;
}

void radostrace_append_header(struct buffer *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(aligned_fields); i++)
		buffer_printf(out, "%*s", (int)aligned_fields[i].width, aligned_fields[i].title);
	buffer_append_string(out, OBJECT_GAP "object[ops]");
}

void radostrace_append_row(struct buffer *out, const struct row *row)
{
	const struct value *op = first_op_with_extent(row);

	for (size_t i = 0; i < ARRAY_SIZE(aligned_fields); i++) {
		size_t start = out->length;

		append_field(out, &aligned_fields[i], row);
		align_right(out, start, aligned_fields[i].width);
	}
	buffer_append_string(out, OBJECT_GAP);
	append_field(out, &object_field, row);
	buffer_append_char(out, ' ');
	append_field(out, &ops_field, row);
	if (op) {
		buffer_append_char(out, '[');
		classic_append_extent(out, op, ", ");
		buffer_append_char(out, ']');
	}
}

void radostrace_append_csv_header(struct buffer *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(aligned_fields); i++)
		buffer_printf(out, "%s,", aligned_fields[i].title);
	buffer_append_string(out, "object,ops,offset,length\n");
}

static void append_cell(struct buffer *out, struct buffer *scratch,
			const struct radostrace_field *field, const struct row *row)
{
	enum column_type type = columns[field->column].type;

	/* Only text needs escaping: a spreadsheet takes no number or unknown mark for a formula. */
	if (value_present(&row->values[field->column]) &&
	    (type == TYPE_TEXT || type == TYPE_LIST)) {
		scratch->length = 0;
		append_field(scratch, field, row);
		escape_csv_encoded(out, scratch->bytes, scratch->length);
	} else {
		append_field(out, field, row);
	}
	buffer_append_char(out, ',');
}

void radostrace_append_csv(struct buffer *out, struct buffer *scratch, const struct row *row)
{
	const struct value *op = first_op_with_extent(row);

	for (size_t i = 0; i < ARRAY_SIZE(aligned_fields); i++)
		append_cell(out, scratch, &aligned_fields[i], row);
	append_cell(out, scratch, &object_field, row);
	append_cell(out, scratch, &ops_field, row);
	if (op)
		classic_append_extent(out, op, ",");
	else
		buffer_append_char(out, ',');
	buffer_append_char(out, '\n');
}
