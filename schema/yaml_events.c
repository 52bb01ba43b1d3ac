#include "schema/yaml_events.h"

/* What editors, browsers and chats put into a file, and what its reader may not see. */
static const struct {
	const char *sign;
	const char *remedy;
} accidents[] = {
	{ "\t", "Indent with spaces, not tabs." },
	{ "\u00a0", "Replace the no-break spaces (U+00A0) with ordinary ones." },
	{ "```", "Remove the lines of backquotes that mark a block in Markdown." },
	{ "// ", "A comment starts with #, not with //." },
};

/* The limit on a run also bounds %TAG directives, which cost libyaml the square of their number. */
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

bool yaml_events_open(struct yaml_events *events, const char *text, size_t length, const char *file,
		      struct error *err)
{
	*events = (struct yaml_events){ .file = file, .text = text, .length = length };
	if (length > YAML_MAX_BYTES)
		return error_set(err, "%s is larger than the limit of %d bytes", file,
				 YAML_MAX_BYTES);
	if (!yaml_parser_initialize(&events->parser))
		return error_set(err, "%s: out of memory", file);
	yaml_parser_set_input(&events->parser, read_input, events);
	return true;
}

void yaml_events_close(struct yaml_events *events)
{
	yaml_event_delete(&events->current);
	yaml_parser_delete(&events->parser);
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
	for (size_t i = 0; i < ARRAY_SIZE(accidents); i++) {
		const char *sign = accidents[i].sign;
		const char *found = memmem(events->text, events->length, sign, strlen(sign));
		unsigned line = found ? line_of(events, (size_t)(found - events->text)) : 0;

		/* The parser may notice only a few lines later. */
		if (found && line <= place.line && place.line <= line + 3)
			error_remedy(err, "Line %u: %s", line, accidents[i].remedy);
	}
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
	return (events->parser.error == YAML_READER_ERROR ? input_error : syntax_error)(events,
											err);
}
