#include "tracer/assemble/op_list.h"

#include "schema/ceph/osd_opcodes.h"
#include "tracer/assemble/field_layout.h"

enum {
	CODE,
	OFFSET,
	LENGTH,
	CALL
};
static const struct field_need op_needs[] = {
	[CODE] = { "code", SHAPE_NUMBER },
	[OFFSET] = { "offset", SHAPE_NUMBER },
	[LENGTH] = { "length", SHAPE_NUMBER },
	[CALL] = { "call", SHAPE_CASE },
};

enum {
	CLASS_LENGTH,
	METHOD_LENGTH,
	INPUT
};
static const struct field_need call_needs[] = {
	[CLASS_LENGTH] = { "class_length", SHAPE_NUMBER },
	[METHOD_LENGTH] = { "method_length", SHAPE_NUMBER },
	[INPUT] = { "input", SHAPE_RECORDS },
};

bool op_list_bind(const struct field *ops, struct op_list_layout *layout, struct error *err)
{
	const struct field_list *call;

	layout->width = ops->fields.count;
	if (!field_layout_find(&ops->fields, op_needs, ARRAY_SIZE(op_needs), layout->op, err))
		return false;
	call = &ops->fields.items[layout->op[CALL]].fields;
	return field_layout_find(call, call_needs, ARRAY_SIZE(call_needs), layout->call, err) &&
	       field_layout_check_single(&call->items[layout->call[INPUT]], SHAPE_TEXT, err);
}

static struct value slice(const struct value *bytes, uint64_t offset, uint64_t length)
{
	struct value text;

	if (offset > bytes->length)
		return UNKNOWN_VALUE;
	text = value_text(bytes->text + offset, min_u64(length, bytes->length - offset));
	if (text.length < length)
		text.state = VALUE_CUT;
	return text;
}

/* A call's input starts with the names of the class and the method, with nothing between. */
static void fill_call(const struct op_list_layout *layout, const struct value *call,
		      struct value *op)
{
	const struct value *class_length, *method_length, *input;

	op[OP_CLASS] = op[OP_METHOD] = UNKNOWN_VALUE;
	if (!value_present(call))
		return;
	class_length = &call->items[layout->call[CLASS_LENGTH]];
	method_length = &call->items[layout->call[METHOD_LENGTH]];
	input = &call->items[layout->call[INPUT]];
	if (!value_present(class_length) || !value_present(method_length) ||
	    !value_present(input) || !input->length || !value_present(&input->items[0]))
		return;
	op[OP_CLASS] = slice(&input->items[0], 0, class_length->u);
	op[OP_METHOD] = slice(&input->items[0], class_length->u, method_length->u);
}

void op_list_describe(struct value *op, struct value code, struct value offset, struct value length,
		      struct arena *arena)
{
	const struct osd_opcode *opcode = osd_opcode_find(code.u);

	op[OP_NAME] = UNKNOWN_VALUE;
	op[OP_OFFSET] = op[OP_LENGTH] = op[OP_CLASS] = op[OP_METHOD] = ABSENT_VALUE;
	if (!value_present(&code))
		return;
	op[OP_NAME] = value_string(opcode ? opcode->name
					  : arena_printf(arena, "0x%04x", (unsigned)code.u));
	if (opcode && opcode->has_extent) {
		op[OP_OFFSET] = offset;
		op[OP_LENGTH] = length;
	}
}

/* An unknown opcode, whose name is "0x...", may have an extent. The size is then unknown. */
struct value op_list_size(const struct value *ops)
{
	uint64_t size = 0;

	if (ops->state != VALUE_KNOWN)
		return UNKNOWN_VALUE;
	for (size_t i = 0; i < ops->length; i++) {
		const struct value *op = &ops->items[i * OP_MEMBER_COUNT];

		if (!value_present(&op[OP_NAME]) || op[OP_NAME].text[0] == '0' ||
		    op[OP_LENGTH].state == VALUE_UNKNOWN ||
		    __builtin_add_overflow(size, op[OP_LENGTH].u, &size))
			return UNKNOWN_VALUE;
	}
	return value_uint(size);
}

void op_list_fill(const struct op_list_layout *layout, const struct value *captured,
		  struct arena *arena, struct row *row)
{
	struct value *ops;

	if (!value_present(captured))
		return;
	ops = arena_alloc(arena, (size_t)captured->length * OP_MEMBER_COUNT, sizeof(*ops));
	for (size_t i = 0; i < captured->length; i++) {
		const struct value *from = captured->items + i * layout->width;
		struct value *op = ops + i * OP_MEMBER_COUNT;

		op_list_describe(op, from[layout->op[CODE]], from[layout->op[OFFSET]],
				 from[layout->op[LENGTH]], arena);
		if (from[layout->op[CODE]].u == OSD_OPCODE_CALL)
			fill_call(layout, &from[layout->op[CALL]], op);
	}
	row->values[COLUMN_OPS] = *captured;
	row->values[COLUMN_OPS].items = ops;
	row->values[COLUMN_SIZE] = op_list_size(&row->values[COLUMN_OPS]);
}
