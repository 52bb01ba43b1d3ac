#include "schema/yaml/yaml_writer.h"

#include <ctype.h>
#include <inttypes.h>

#include "schema/base/json.h"
#include "schema/base/scoped.h"
#include "schema/base/utf8.h"

#define INDENT 2

const char YAML_MERGE_KEY[] = "<<";

/* Whether every reader of YAML 1.1 or 1.2 reads the unquoted TEXT as that string. */
static bool can_be_plain(const char *text, bool is_one_line)
{
	static const char *const words[] = { "y",   "n",    "yes",   "no",  "on",
					     "off", "true", "false", "null" };

	/* Hex digits such as a build id: without 0x, no number has a, c, d or f. */
	if (isdigit((unsigned char)*text))
		return !text[strspn(text, "0123456789abcdef")] && strpbrk(text, "acdf");
	if (!isalpha((unsigned char)*text) && *text != '_')
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (!strcasecmp(text, words[i]))
			return false;
	}
	for (; *text; text++) {
		bool is_inner_colon = *text == ':' && text[1] && !is_one_line;

		if (!isalnum((unsigned char)*text) && !strchr("_-./@", *text) && !is_inner_colon)
			return false;
	}
	return true;
}

static void append_quoted(struct buffer *out, const char *text)
{
	RELEASED_BY(buffer_release) struct buffer printable = { 0 };

	for (size_t i = 0, length = strlen(text); i < length;) {
		uint32_t code_point;
		size_t size = utf8_decode(text + i, length - i, &code_point);

		/* YAML forbids U+FFFE and U+FFFF. */
		if (!size || utf8_is_control(code_point) || (code_point | 1) == 0xffff) {
			buffer_printf(&printable, "%%%02X", (uint8_t)text[i++]);
		} else {
			buffer_append(&printable, text + i, size);
			i += size;
		}
	}
	json_text(&(struct json_writer){ .out = out }, NULL, printable.bytes, printable.length);
}

static void append_text(const struct yaml_writer *writer, const char *text)
{
	if (!writer->is_json && can_be_plain(text, writer->is_one_line))
		buffer_append_string(writer->out, text);
	else
		append_quoted(writer->out, text);
}

static bool has_brackets(const struct yaml_writer *writer)
{
	return writer->is_json || writer->is_one_line;
}

/* Writes what comes before a value, except the space after a key. */
static void begin_item(struct yaml_writer *writer, const char *key)
{
	bool is_first = !writer->count++;
	bool starts_line = writer->is_one_line ? writer->is_folded && !writer->stays_on_line
					       : !is_first || writer->is_json || writer->has_key;

	if (!is_first && has_brackets(writer))
		buffer_append_string(writer->out, starts_line || writer->is_tight ? "," : ", ");
	if (starts_line)
		buffer_printf(writer->out, "\n%*s", (int)writer->indent, "");
	if (key) {
		if (key == YAML_MERGE_KEY)
			buffer_append_string(writer->out, key);
		else
			append_text(writer, key);
		buffer_append_char(writer->out, ':');
	} else if (!has_brackets(writer) && !writer->is_mapping) {
		buffer_append_string(writer->out, "- ");
	}
}

static void begin_scalar(struct yaml_writer *writer, const char *key)
{
	begin_item(writer, key);
	if (key)
		buffer_append_char(writer->out, ' ');
}

static void append_opening_bracket(const struct yaml_writer *writer)
{
	buffer_printf(writer->out, "%s%c", writer->has_key ? " " : "",
		      writer->is_mapping ? '{' : '[');
}

struct yaml_writer yaml_write_document(struct buffer *out, bool is_json, enum yaml_shape shape)
{
	struct yaml_writer writer = {
		.out = out,
		.is_json = is_json,
		.is_mapping = shape == YAML_BLOCK_MAPPING,
		.indent = is_json ? INDENT : 0,
	};

	if (is_json)
		append_opening_bracket(&writer);
	return writer;
}

struct yaml_writer yaml_write_open_anchored(struct yaml_writer *parent, const char *key,
					    enum yaml_shape shape, const char *anchor)
{
	bool is_block = shape == YAML_BLOCK_MAPPING || shape == YAML_BLOCK_SEQUENCE;
	struct yaml_writer writer = {
		.out = parent->out,
		.is_json = parent->is_json,
		.is_mapping = shape == YAML_BLOCK_MAPPING || shape == YAML_LINE_MAPPING ||
			      shape == YAML_FOLDED_MAPPING,
		.is_folded = shape == YAML_FOLDED_MAPPING,
		.is_tight = shape == YAML_TIGHT_SEQUENCE,
		.is_one_line = parent->is_one_line || !is_block,
		.has_key = key != NULL,
		.indent = parent->indent,
	};

	/* In YAML, the dashes of a sequence can stand right below its key. */
	if (is_block ? writer.is_json || writer.is_mapping || !key : writer.is_folded)
		writer.indent += INDENT;
	begin_item(parent, key);
	if (anchor)
		buffer_printf(writer.out, " &%s", anchor);
	if (has_brackets(&writer))
		append_opening_bracket(&writer);
	return writer;
}

struct yaml_writer yaml_write_open(struct yaml_writer *parent, const char *key,
				   enum yaml_shape shape)
{
	return yaml_write_open_anchored(parent, key, shape, NULL);
}

void yaml_write_close(const struct yaml_writer *writer)
{
	if (!has_brackets(writer)) {
		if (writer->count)
			return;
		append_opening_bracket(writer);
	}
	if (writer->count && !writer->is_one_line)
		buffer_printf(writer->out, "\n%*s", (int)writer->indent - INDENT, "");
	buffer_append_char(writer->out, writer->is_mapping ? '}' : ']');
}

void yaml_write_alias(struct yaml_writer *writer, const char *key, const char *name)
{
	begin_scalar(writer, key);
	buffer_printf(writer->out, "*%s", name);
}

void yaml_write_text(struct yaml_writer *writer, const char *key, const char *text)
{
	begin_scalar(writer, key);
	append_text(writer, text);
}

void yaml_write_integer(struct yaml_writer *writer, const char *key, int64_t number)
{
	begin_scalar(writer, key);
	buffer_printf(writer->out, "%" PRId64, number);
}

void yaml_write_bool(struct yaml_writer *writer, const char *key, bool value)
{
	begin_scalar(writer, key);
	buffer_append_string(writer->out, value ? "true" : "false");
}

void yaml_write_hex(struct yaml_writer *writer, const char *key, uint64_t number)
{
	begin_scalar(writer, key);
	buffer_printf(writer->out, writer->is_json ? "%" PRIu64 : "0x%" PRIx64, number);
}

void yaml_write_comment(const struct yaml_writer *writer, const char *text)
{
	if (!writer->is_json)
		buffer_printf(writer->out, "  # %s", text);
}
