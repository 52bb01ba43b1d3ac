#include "tracer/assemble/field_layout.h"

static const char *const shape_names[] = {
	[SHAPE_NUMBER] = "an integer",
	[SHAPE_TEXT] = "text",
	[SHAPE_RECORDS] = "an array or a list",
	[SHAPE_CASE] = "a case",
};

static bool has_shape(const struct field *field, enum field_shape shape)
{
	switch (shape) {
	case SHAPE_NUMBER:
		return field->kind == FIELD_SCALAR && field->value.type.kind != SCALAR_FLOAT;
	case SHAPE_TEXT:
		return field->kind == FIELD_BYTES || field->kind == FIELD_CSTRING;
	case SHAPE_RECORDS:
		return field->kind == FIELD_ARRAY || field->kind == FIELD_LIST;
	default:
		return field->kind == FIELD_CASE;
	}
}

bool field_layout_find(const struct field_list *fields, const struct field_need *needs,
		       size_t count, size_t *indexes, struct error *err)
{
	for (size_t i = 0; i < count; i++) {
		const struct field *field = field_list_find(fields, needs[i].name);

		if (!field)
			return error_set(err, "field %s is missing", needs[i].name);
		if (!has_shape(field, needs[i].shape))
			return error_set(err, "field %s is not %s", needs[i].name,
					 shape_names[needs[i].shape]);
		indexes[i] = (size_t)(field - fields->items);
	}
	return true;
}

bool field_layout_check_single(const struct field *records, enum field_shape shape,
			       struct error *err)
{
	if (records->fields.count != 1 || !has_shape(&records->fields.items[0], shape))
		return error_set(err, "each item of field %s must be a single value: %s",
				 records->name, shape_names[shape]);
	return true;
}
