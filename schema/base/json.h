/*
 * Writes JSON, with its commas, brackets and escapes. The output is always valid UTF-8 with no
 * control character in a string.
 *
 * KEY names a member of the open object. It is NULL for an element of an array, for the top level,
 * and after json_key. A string member that is not UTF-8 gets a second member, KEY_hex, which has
 * its exact bytes.
 */
#pragma once

#include "schema/base/buffer.h"

/* Set `out` and zero the rest. The caller may empty `out` between calls. */
struct json_writer {
	struct buffer *out;
	bool needs_comma;
};

void json_open_object(struct json_writer *json, const char *key);
void json_close_object(struct json_writer *json);
void json_open_array(struct json_writer *json, const char *key);
void json_close_array(struct json_writer *json);

/* Puts the next member or element on a new line. One must follow. */
void json_new_line(struct json_writer *json);

/* A key that may hold any bytes. The next value is written with a KEY of NULL. */
void json_key(struct json_writer *json, const char *key, size_t length);
/* The same for KEY_hex. */
void json_hex_key(struct json_writer *json, const char *key, size_t length);

/* Starts a value, and returns the buffer to which the caller appends the value's JSON text. */
struct buffer *json_begin_value(struct json_writer *json, const char *key);

void json_null(struct json_writer *json, const char *key);
void json_bool(struct json_writer *json, const char *key, bool value);
void json_uint(struct json_writer *json, const char *key, uint64_t number);
/* `null` if TEXT is NULL. */
void json_string(struct json_writer *json, const char *key, const char *text);
/* Returns false if bytes that are not UTF-8 had to become U+FFFD. */
bool json_text(struct json_writer *json, const char *key, const char *bytes, size_t length);
/* A string of two lower-case digits a byte. */
void json_hex(struct json_writer *json, const char *key, const char *bytes, size_t length);
