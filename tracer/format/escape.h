/*
 * Escapes untrusted bytes for each kind of output, so that the original bytes can be
 * recovered. What is appended is always valid UTF-8 with no control character in it.
 */
#pragma once

#include "schema/base/buffer.h"

/* For a terminal: percent-encodes control characters, invalid UTF-8 and `%`. */
void escape_text(struct buffer *out, const char *bytes, size_t length);
/* As escape_text, but also encodes white space and a lone `-`, to give one field for awk. */
void escape_word(struct buffer *out, const char *bytes, size_t length);

/* For HTML content or a quoted attribute. TEXT must already be safe in a terminal. */
void escape_html(struct buffer *out, const char *text, size_t length);

/* A CSV cell, quoted if need be: as escape_text, and the sign that starts a formula is encoded. */
void escape_csv(struct buffer *out, const char *bytes, size_t length);
/* The same for text that is percent-encoded already. */
void escape_csv_encoded(struct buffer *out, const char *bytes, size_t length);
/* A CSV cell that holds our own JSON, and reads back as JSON with no decoding. */
void escape_csv_json(struct buffer *out, const char *json, size_t length);
