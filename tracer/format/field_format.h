/* Appends the fields of a probe or a span: the value of a column of TYPE_FIELDS. */
#pragma once

#include "schema/base/json.h"
#include "schema/row/fields.h"

/* As one JSON object. */
void fields_write_json(struct json_writer *json, const struct value *fields);
/*
 * As " NAME=VALUE" for each, safe in a terminal. What is nested has names such as ops.0.code. OMITS
 * picks those of the top level to leave out.
 */
void fields_append_words(struct buffer *out, const struct value *fields,
			 bool (*omits)(const void *context, const struct value *name),
			 const void *context);
