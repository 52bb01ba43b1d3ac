#include "schema/base/json.h"

#include <inttypes.h>
#include <stdio.h>

#include "schema/base/utf8.h"

/* Appends a string with its quotes. Returns false if invalid bytes had to become U+FFFD. */
static bool append_quoted(struct buffer *out, const char *bytes, size_t length)
{
	char *next = buffer_reserve(out, 6 * length + 2);
	bool exact = true;

	*next++ = '"';
	for (size_t i = 0; i < length;) {
		uint32_t c = (uint8_t)bytes[i];
		size_t size;

		if (c >= ' ' && c < 0x7f) {
			if (c == '"' || c == '\\')
				*next++ = '\\';
			*next++ = bytes[i++];
			continue;
		}
		size = utf8_decode(bytes + i, length - i, &c);
		if (!size) {
			next = mempcpy(next, "\ufffd", 3);
			exact = false;
		} else if (utf8_is_control(c)) {
			/* Every control character is below U+10000, so it needs no surrogates. */
			next += sprintf(next, "\\u%04" PRIx32, c);
		} else {
			next = mempcpy(next, bytes + i, size);
		}
		i += size ?: 1;
	}
	*next++ = '"';
	out->length = (size_t)(next - out->bytes);
	return exact;
}

static void append_comma(struct json_writer *json)
{
	if (json->needs_comma)
		buffer_append_char(json->out, ',');
	json->needs_comma = false;
}

void json_new_line(struct json_writer *json)
{
	append_comma(json);
	buffer_append_char(json->out, '\n');
}

void json_key(struct json_writer *json, const char *key, size_t length)
{
	append_comma(json);
	append_quoted(json->out, key, length);
	buffer_append_char(json->out, ':');
}

void json_hex_key(struct json_writer *json, const char *key, size_t length)
{
	append_comma(json);
	append_quoted(json->out, key, length);
	json->out->length--; /* the closing quote */
	buffer_append_string(json->out, "_hex\":");
}

struct buffer *json_begin_value(struct json_writer *json, const char *key)
{
	if (key)
		json_key(json, key, strlen(key));
	else
		append_comma(json);
	json->needs_comma = true;
	return json->out;
}

void json_open_object(struct json_writer *json, const char *key)
{
	buffer_append_char(json_begin_value(json, key), '{');
	json->needs_comma = false;
}

void json_close_object(struct json_writer *json)
{
	buffer_append_char(json->out, '}');
	json->needs_comma = true;
}

void json_open_array(struct json_writer *json, const char *key)
{
	buffer_append_char(json_begin_value(json, key), '[');
	json->needs_comma = false;
}

void json_close_array(struct json_writer *json)
{
	buffer_append_char(json->out, ']');
	json->needs_comma = true;
}

void json_null(struct json_writer *json, const char *key)
{
	buffer_append_string(json_begin_value(json, key), "null");
}

void json_bool(struct json_writer *json, const char *key, bool value)
{
	buffer_append_string(json_begin_value(json, key), value ? "true" : "false");
}

void json_uint(struct json_writer *json, const char *key, uint64_t number)
{
	buffer_printf(json_begin_value(json, key), "%" PRIu64, number);
}

void json_hex(struct json_writer *json, const char *key, const char *bytes, size_t length)
{
	buffer_append_char(json_begin_value(json, key), '"');
	buffer_append_hex(json->out, bytes, length);
	buffer_append_char(json->out, '"');
}

bool json_text(struct json_writer *json, const char *key, const char *bytes, size_t length)
{
	bool exact = append_quoted(json_begin_value(json, key), bytes, length);

	if (!exact && key) {
		json_hex_key(json, key, strlen(key));
		json_hex(json, NULL, bytes, length);
	}
	return exact;
}

void json_string(struct json_writer *json, const char *key, const char *text)
{
	if (text)
		json_text(json, key, text, strlen(text));
	else
		json_null(json, key);
}
