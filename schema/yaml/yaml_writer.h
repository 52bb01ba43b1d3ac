/*
 * Writes nested data as indented YAML. With `is_json`, it keeps to the subset of YAML that is also
 * JSON: brackets around every collection, and every string quoted by the JSON writer.
 *
 * libyaml's emitter is not used because its layout changes between its versions, and because it
 * leaves text such as 1e10 unquoted, which other readers then take for a number.
 */
#pragma once

#include "schema/base/buffer.h"

enum yaml_shape {
	YAML_BLOCK_MAPPING, /* an entry a line */
	YAML_BLOCK_SEQUENCE,
	YAML_LINE_MAPPING, /* all on one line, including its contents */
	YAML_LINE_SEQUENCE,
	YAML_TIGHT_SEQUENCE, /* the same, with no space after a comma */
	YAML_FOLDED_MAPPING, /* in braces, and with each entry on a new line */
};

/* An open mapping or sequence. Its parent must not be written to until it is closed. */
struct yaml_writer {
	struct buffer *out;
	bool is_json;
	bool is_mapping;
	bool is_one_line;
	bool is_folded;
	bool is_tight;
	bool stays_on_line; /* set it to keep a folded mapping's next entries on this line */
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

/* Anchors are not for JSON. ANCHOR may be NULL; otherwise SHAPE must not be a block. */
struct yaml_writer yaml_write_open_anchored(struct yaml_writer *parent, const char *key,
					    enum yaml_shape shape, const char *anchor);
void yaml_write_alias(struct yaml_writer *writer, const char *key, const char *name);
/* The key that merges its value into the mapping. Any other "<<" is quoted. */
extern const char YAML_MERGE_KEY[];

/* Control characters and invalid UTF-8 are percent-encoded. */
void yaml_write_text(struct yaml_writer *writer, const char *key, const char *text);
void yaml_write_integer(struct yaml_writer *writer, const char *key, int64_t number);
void yaml_write_bool(struct yaml_writer *writer, const char *key, bool value);
/* Hexadecimal in YAML, decimal in JSON. */
void yaml_write_hex(struct yaml_writer *writer, const char *key, uint64_t number);
/* Ends the current line with a comment. Does nothing in JSON. */
void yaml_write_comment(const struct yaml_writer *writer, const char *text);
