/* Appends one value, as text or as JSON. Nothing here depends on the locale or the time zone. */
#pragma once

#include "schema/base/buffer.h"
#include "schema/row/row.h"

#define TIME_WIDTH 27 /* of 2025-03-01T09:41:07.000250Z */
#define UNKNOWN_MARK "-"
/* Percent-encoding never yields this, so no name can end with it. */
#define CUT_MARK "%..."

/* For a value that has a type but no column, such as a fact's. */
#define COLUMN_OF_TYPE(column_type) (&(const struct column){ .type = (column_type) })

void format_uint(struct buffer *out, uint64_t number);
void format_int(struct buffer *out, int64_t number);
void format_hex(struct buffer *out, uint64_t number);
/* RFC 3339 in UTC with microseconds, or UNKNOWN_MARK after the year 9999. */
void format_time(struct buffer *out, uint64_t time_us);

/*
 * Appends a number, boolean, time or PG, which need no escaping anywhere. Returns false, having
 * appended nothing, if there is none to show: it is not present, not finite or not of those types.
 */
bool format_plain(struct buffer *out, enum column_type type, const struct value *value);

/* For people: safe in a terminal, with UNKNOWN_MARK and CUT_MARK. Lists and maps show as JSON. */
void format_text(struct buffer *out, const struct column *column, const struct value *value);
/* The same for a scalar in a line that is split at white space: see escape_word. */
void format_word(struct buffer *out, enum column_type type, const struct value *value);

/* `null` if the value is not present. Returns false if text was not UTF-8, and so lost bytes. */
bool format_json(struct buffer *out, const struct column *column, const struct value *value);
/*
 * Adds `"key":value` to the JSON object that OUT ends in, after a comma unless OUT ends with `{`.
 * Text that is not UTF-8 adds `"key_hex"` too, and an absent value adds nothing.
 */
void format_json_member(struct buffer *out, const char *key, const struct column *column,
			const struct value *value);
