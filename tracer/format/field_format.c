#include "tracer/format/field_format.h"

#include <float.h>
#include <math.h>

#include "schema/base/scoped.h"
#include "tracer/format/escape.h"
#include "tracer/format/scalar_format.h"

/* The fewest digits that read back as the same float: 0.1, not 0.10000000149011612. */
static void append_float32(struct buffer *out, float number)
{
	size_t start = out->length;

	for (int digits = fpclassify(number) == FP_SUBNORMAL ? 1 : FLT_DIG;
	     digits <= FLT_DECIMAL_DIG; digits++) {
		out->length = start;
		buffer_printf(out, "%.*g", digits, number);
		if (strtof(buffer_string(out) + start, NULL) == number)
			break;
	}
}

/* Whether JSON can hold the number only as a string. */
static bool needs_quotes(const struct field_node *node)
{
	return node->type == NODE_POINTER ||
	       ((node->type == NODE_FLOAT || node->type == NODE_DOUBLE) &&
		!isfinite(node->value.f));
}

static void append_number(struct buffer *out, const struct field_node *node)
{
	static const enum column_type types[] = { [NODE_UINT] = TYPE_UINT,
						  [NODE_INT] = TYPE_INT,
						  [NODE_BOOL] = TYPE_BOOL,
						  [NODE_DOUBLE] = TYPE_FLOAT,
						  [NODE_FLOAT] = TYPE_FLOAT };
	double real = node->value.f;

	if (node->type == NODE_POINTER) {
		buffer_append_string(out, "0x");
		format_hex(out, node->value.u);
	} else if (needs_quotes(node)) {
		buffer_append_string(out, isnan(real) ? "NaN"
					  : real > 0  ? "Infinity"
						      : "-Infinity");
	} else if (node->type == NODE_FLOAT && fabs(real) <= FLT_MAX) {
		append_float32(out, (float)real);
	} else {
		format_plain(out, types[node->type], &node->value);
	}
}

static bool write_node(struct json_writer *json, const struct field_node *node, bool as_hex);

/* Returns false if a string in the list is not UTF-8. Records report theirs by `_hex` keys. */
static bool write_list(struct json_writer *json, struct field_nodes nodes, bool as_hex)
{
	struct field_node node;
	bool exact = true;

	json_open_array(json, NULL);
	while (field_nodes_next(&nodes, &node)) {
		if (as_hex && node.type == NODE_RECORD)
			json_null(json, NULL);
		else
			exact &= write_node(json, &node, as_hex);
	}
	json_close_array(json);
	return exact;
}

static void write_record(struct json_writer *json, struct field_nodes nodes)
{
	struct field_node node;

	json_open_object(json, NULL);
	while (field_nodes_next(&nodes, &node)) {
		size_t name_length = value_present(&node.name) ? node.name.length : 0;

		if (node.value.state == VALUE_ABSENT)
			continue;
		json_key(json, node.name.text, name_length);
		if (write_node(json, &node, false))
			continue;
		json_hex_key(json, node.name.text, name_length);
		write_node(json, &node, true);
	}
	json_close_object(json);
}

/* Returns false if text was not UTF-8, and so lost bytes. */
static bool write_node(struct json_writer *json, const struct field_node *node, bool as_hex)
{
	const struct value *value = &node->value;

	if (!value_present(value)) {
		json_null(json, NULL);
	} else if (node->type == NODE_LIST) {
		return write_list(json, node->children, as_hex);
	} else if (node->type == NODE_RECORD) {
		write_record(json, node->children);
	} else if (node->type == NODE_STRING && as_hex) {
		json_hex(json, NULL, value->text, value->length);
	} else if (node->type == NODE_STRING) {
		return json_text(json, NULL, value->text, value->length);
	} else if (value_present(&node->label)) {
		json_text(json, NULL, node->label.text, node->label.length);
	} else if (needs_quotes(node)) {
		buffer_append_char(json_begin_value(json, NULL), '"');
		append_number(json->out, node);
		buffer_append_char(json->out, '"');
	} else {
		append_number(json_begin_value(json, NULL), node);
	}
	return true;
}

void fields_write_json(struct json_writer *json, const struct value *fields)
{
	write_record(json, field_nodes_of(fields));
}

static void append_word(struct buffer *out, const struct field_node *node)
{
	if (node->type == NODE_STRING || !value_present(&node->value))
		format_word(out, TYPE_TEXT, &node->value);
	else if (value_present(&node->label))
		format_word(out, TYPE_TEXT, &node->label);
	else if (!node_is_container(node->type))
		append_number(out, node);
	else if (node->value.state == VALUE_CUT)
		buffer_append_string(out, CUT_MARK);
	else
		buffer_append_string(out, node->type == NODE_LIST ? "[]" : "{}");
}

/* PATH is the dotted name of NODE's parent, and INDEX is NODE's position in the parent. */
static void append_words(struct buffer *out, struct buffer *path, struct field_node node,
			 size_t index)
{
	size_t path_length = path->length, count = 0;
	struct field_node child;

	if (path_length)
		buffer_append_char(path, '.');
	if (value_present(&node.name))
		escape_word(path, node.name.text, node.name.length);
	else
		format_uint(path, index);
	while (field_nodes_next(&node.children, &child))
		append_words(out, path, child, count++);
	if (count ? node.value.state == VALUE_CUT : node.value.state != VALUE_ABSENT) {
		buffer_append_char(out, ' ');
		buffer_append(out, path->bytes, path->length);
		buffer_append_char(out, '=');
		append_word(out, &node);
	}
	path->length = path_length;
}

void fields_append_words(struct buffer *out, const struct value *fields,
			 bool (*omits)(const void *context, const struct value *name),
			 const void *context)
{
	RELEASED_BY(buffer_release) struct buffer path = { 0 };
	struct field_nodes nodes = field_nodes_of(fields);
	struct field_node node;

	for (size_t i = 0; field_nodes_next(&nodes, &node); i++) {
		if (!omits(context, &node.name))
			append_words(out, &path, node, i);
	}
	if (fields->state == VALUE_CUT)
		buffer_append_string(out, " " CUT_MARK);
}
