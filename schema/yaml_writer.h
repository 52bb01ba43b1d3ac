/*
 * Writes nested data as YAML or as JSON, through the same calls.
 *
 * libyaml's emitter is not used because its layout changes between its versions, and because it
 * leaves text such as 1e10 unquoted, which other readers then take for a number.
 */
#pragma once

#include "schema/base/buffer.h"

enum yaml_shape {
	YAML_BLOCK_MAPPING, /* an entry a line */
	YAML_BLOCK_SEQUENCE,
	YAML_LINE_MAPPING, /* all on one line, and so is whatever it holds */
	YAML_LINE_SEQUENCE,
	YAML_FOLDED_MAPPING, /* within a line mapping, but with each entry on a new line */
};

/* An open mapping or sequence. Its parent must not be written to until it is closed. */
struct yaml_writer {
	struct buffer *out;
	bool is_json;
	bool is_mapping;
	bool is_one_line;
	bool is_folded;
	bool has_key;
	unsigned indent;
	size_t count;
};

/* The top of a document, without a line break after it. SHAPE is a block. */
struct yaml_writer yaml_write_document(struct buffer *out, bool is_json, enum yaml_shape shape);

/* KEY is NULL within a sequence. */
struct yaml_writer yaml_write_open(struct yaml_writer *parent, const char *key,
				   enum yaml_shape shape);
void yaml_write_close(const struct yaml_writer *writer);

/* Not for JSON. The first names a block mapping that is still empty; the second repeats one. */
void yaml_write_anchor(const struct yaml_writer *writer, const char *name);
void yaml_write_merge(struct yaml_writer *writer, const char *name);

/* Control characters and invalid UTF-8 are percent-encoded. */
void yaml_write_text(struct yaml_writer *writer, const char *key, const char *text);
void yaml_write_integer(struct yaml_writer *writer, const char *key, int64_t number);
void yaml_write_bool(struct yaml_writer *writer, const char *key, bool value);
/* Hexadecimal where the syntax has it. */
void yaml_write_hex(struct yaml_writer *writer, const char *key, uint64_t number);
/* Ends the current line with a comment where the syntax has them. */
void yaml_write_comment(const struct yaml_writer *writer, const char *text);
