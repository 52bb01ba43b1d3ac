#include "schema/yaml/yaml_events.h"

#include <ctype.h>
#include <stdlib.h>

#include "schema/base/utf8.h"

#define ESCAPE_BYTES 6 /* of \uXXXX */
#define HIGH_SURROGATE 0xd800
#define LOW_SURROGATE 0xdc00
#define SURROGATE_BITS 10

/* YAML_MAX_RUN_BYTES also bounds %TAG directives, for which libyaml takes quadratic time. */
static int read_input(void *data, unsigned char *buffer, size_t size, size_t *size_read)
{
	struct yaml_events *events = data;

	if (events->run_bytes > YAML_MAX_RUN_BYTES)
		return 0;
	*size_read = min_u64(size, events->length - events->read_bytes);
	if (*size_read)
		memcpy(buffer, events->text + events->read_bytes, *size_read);
	events->read_bytes += *size_read;
	events->run_bytes += *size_read;
	return 1;
}

/* The ten bits of the \uXXXX at TEXT, if it is a surrogate in the range from FIRST; else -1. */
static long surrogate_at(const char *text, size_t length, long first)
{
	char digits[ESCAPE_BYTES - 1] = "";
	long bits;

	if (length < ESCAPE_BYTES || memcmp(text, "\\u", 2) != 0)
		return -1;
	memcpy(digits, text + 2, sizeof(digits) - 1);
	bits = strtol(digits, NULL, 16) - first;
	return bits >= 0 && bits < 1 << SURROGATE_BITS ? bits : -1;
}

/*
 * JSON escapes a character beyond U+FFFF as two surrogates, which libyaml refuses. A pair becomes
 * YAML's \U escape. An unpaired surrogate becomes U+FFFD.
 */
static void rewrite_surrogates(const char *text, size_t length, struct buffer *out)
{
	for (size_t i = 0, step; i < length; i += step) {
		long high = surrogate_at(text + i, length - i, HIGH_SURROGATE), low = -1;

		if (high >= 0)
			low = surrogate_at(text + i + ESCAPE_BYTES, length - i - ESCAPE_BYTES,
					   LOW_SURROGATE);
		if (low >= 0) {
			buffer_printf(out, "\\U%08lx", 0x10000 + (high << SURROGATE_BITS | low));
			step = 2 * (size_t)ESCAPE_BYTES;
		} else if (high >= 0 || surrogate_at(text + i, length - i, LOW_SURROGATE) >= 0) {
			buffer_append_string(out, "\\ufffd");
			step = ESCAPE_BYTES;
		} else {
			step = text[i] == '\\' && i + 1 < length ? 2 : 1;
			buffer_append(out, text + i, step);
		}
	}
}

/* Only JSON is rewritten: in YAML, a backslash outside double quotes is an ordinary character. */
static bool is_json(const char *text, size_t length)
{
	size_t start = utf8_bom_length(text, length);

	while (start < length && isspace((unsigned char)text[start]))
		start++;
	return start < length && (text[start] == '{' || text[start] == '[');
}

bool yaml_events_open(struct yaml_events *events, const char *text, size_t length, const char *file,
		      struct error *err)
{
	*events = (struct yaml_events){ .file = file, .text = text, .length = length };
	if (is_json(text, length)) {
		rewrite_surrogates(text, length, &events->rewritten);
		events->text = events->rewritten.bytes;
		events->length = events->rewritten.length;
	}
	if (!yaml_parser_initialize(&events->parser))
		return error_set(err, "%s: out of memory", file);
	yaml_parser_set_input(&events->parser, read_input, events);
	return true;
}

void yaml_events_close(struct yaml_events *events)
{
	yaml_event_delete(&events->current);
	yaml_parser_delete(&events->parser);
	buffer_release(&events->rewritten);
}

static struct yaml_node place_of(const struct yaml_events *events, yaml_mark_t mark,
				 const char *key)
{
	return (struct yaml_node){ .file = events->file, .line = mark.line + 1, .key = key };
}

struct yaml_node yaml_events_place(const struct yaml_events *events, const char *key)
{
	return place_of(events, events->current.start_mark, key);
}

static unsigned line_of(const struct yaml_events *events, size_t offset)
{
	unsigned line = 1;

	for (size_t i = 0; i < min_u64(offset, events->length); i++)
		line += events->text[i] == '\n';
	return line;
}

static bool input_error(const struct yaml_events *events, struct error *err)
{
	struct yaml_node place = place_of(events, events->parser.mark, NULL);

	if (events->run_bytes > YAML_MAX_RUN_BYTES)
		return yaml_error(&place, err, "a value or comment is over the limit of %d bytes",
				  YAML_MAX_RUN_BYTES);
	place.line = line_of(events, events->parser.problem_offset);
	yaml_error(&place, err, "this is not YAML or JSON text: %s", events->parser.problem);
	return error_remedy(err, "If it is the right file, save it as UTF-8.");
}

static bool syntax_error(const struct yaml_events *events, struct error *err)
{
	const yaml_parser_t *parser = &events->parser;
	struct yaml_node place = place_of(events, parser->problem_mark, NULL);

	if (parser->context && parser->context_mark.line != parser->problem_mark.line)
		yaml_error(&place, err, "bad YAML: %s, %s from line %zu", parser->problem,
			   parser->context, parser->context_mark.line + 1);
	else
		yaml_error(&place, err, "bad YAML: %s", parser->problem);
	/* libyaml's own message does not name the character at which it stopped. */
	if (parser->error == YAML_SCANNER_ERROR && *parser->buffer.pointer == '\t')
		error_remedy(err, "Line %u: Indent with spaces, not tabs.", place.line);
	return false;
}

bool yaml_events_advance(struct yaml_events *events, struct error *err)
{
	yaml_event_delete(&events->current);
	events->run_bytes = 0;
	if (yaml_parser_parse(&events->parser, &events->current))
		return true;
	if (events->parser.error == YAML_MEMORY_ERROR)
		return error_set(err, "%s: out of memory", events->file);
	if (events->parser.error == YAML_READER_ERROR)
		return input_error(events, err);
	return syntax_error(events, err);
}
