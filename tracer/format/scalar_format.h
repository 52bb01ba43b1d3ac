/* Appends one number, time or word. Nothing here depends on the time zone. */
#pragma once

#include "schema/base/buffer.h"
#include "schema/row/row.h"

#define TIME_WIDTH 27 /* of 2025-03-01T09:41:07.000250Z */
#define UNKNOWN_MARK "-"
/* Percent-encoding never yields this, so no name can end with it. */
#define CUT_MARK "%..."

void format_uint(struct buffer *out, uint64_t number);
void format_int(struct buffer *out, int64_t number);
void format_hex(struct buffer *out, uint64_t number);
/* RFC 3339 in UTC with microseconds, or UNKNOWN_MARK after the year 9999. */
void format_time(struct buffer *out, uint64_t time_us);
/* The errno's name, or NULL if RESULT has none. */
const char *result_name(int64_t result);

/*
 * Appends a number, boolean, time or PG, which need no escaping anywhere. Appends nothing and
 * returns false if the value is not present, not finite or of another type.
 */
bool format_plain(struct buffer *out, enum column_type type, const struct value *value);

/* A scalar or text as one word of a line (see escape_word), with UNKNOWN_MARK and CUT_MARK. */
void format_word(struct buffer *out, enum column_type type, const struct value *value);
