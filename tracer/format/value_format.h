/* Appends one value of any column type, as text or as JSON. */
#pragma once

#include "schema/base/json.h"
#include "tracer/format/scalar_format.h"

/* For a value that has a type but no column, such as a metadata item. */
#define COLUMN_OF_TYPE(column_type) (&(const struct column){ .type = (column_type) })

/* Terminal-safe text, with UNKNOWN_MARK and CUT_MARK. Lists and maps are shown as JSON. */
void format_text(struct buffer *out, const struct column *column, const struct value *value);

/* `null` if the value is not present. Returns false if text was not UTF-8, and so lost bytes. */
bool format_json(struct json_writer *json, const struct column *column, const struct value *value);
/* Adds a member to the open object, unless VALUE is absent. Text that is not UTF-8 adds KEY_hex. */
void format_json_member(struct json_writer *json, const char *key, const struct column *column,
			const struct value *value);
