/* Appends the fields of a probe or a span: the value of a column of TYPE_FIELDS. */
#pragma once

#include "schema/base/json.h"
#include "schema/row/fields.h"

/* As one JSON object. */
void fields_write_json(struct json_writer *json, const struct value *fields);
/*
 * As " NAME=VALUE" for each field, safe in a terminal. Nested fields have names such as ops.0.code.
 * A top-level field is left out if OMITS returns true for its name.
 */
void fields_append_words(struct buffer *out, const struct value *fields,
			 bool (*omits)(const void *context, const struct value *name),
			 const void *context);
