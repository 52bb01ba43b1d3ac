#include "tracer/print/classic/classic_list.h"

#include "tracer/format/value_format.h"

void classic_append_list(struct buffer *out, enum column_id column, const struct value *list,
			 const char *separator, value_printer print_record)
{
	if (!value_present(list)) {
		buffer_append_string(out, UNKNOWN_MARK);
		return;
	}
	buffer_append_char(out, '[');
	for (size_t i = 0; i < list->length; i++) {
		if (i)
			buffer_append_string(out, separator);
		print_record(out, &list->items[i * columns[column].member_count]);
	}
	if (list->state == VALUE_CUT) {
		if (list->length)
			buffer_append_string(out, separator);
		buffer_append_string(out, CUT_MARK);
	}
	buffer_append_char(out, ']');
}

void classic_append_op(struct buffer *out, const struct value *op)
{
	format_word(out, TYPE_TEXT, &op[OP_NAME]);
	if (op[OP_CLASS].state == VALUE_ABSENT)
		return;
	buffer_append_char(out, '(');
	format_word(out, TYPE_TEXT, &op[OP_CLASS]);
	buffer_append_char(out, '.');
	format_word(out, TYPE_TEXT, &op[OP_METHOD]);
	buffer_append_char(out, ')');
}

void classic_append_extent(struct buffer *out, const struct value *op, const char *separator)
{
	format_word(out, TYPE_UINT, &op[OP_OFFSET]);
	buffer_append_string(out, separator);
	format_word(out, TYPE_UINT, &op[OP_LENGTH]);
}

static void print_osd(struct buffer *out, const struct value *osd)
{
	if (osd->state == VALUE_ABSENT)
		buffer_append_string(out, "NONE");
	else
		format_word(out, TYPE_INT, osd);
}

void classic_append_acting(struct buffer *out, const struct value *acting)
{
	classic_append_list(out, COLUMN_ACTING, acting, ",", print_osd);
}
