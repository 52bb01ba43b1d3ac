#include "schema/yaml/yaml_node.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "schema/cli/nearest.h"

static const char *const kind_names[] = {
	[YAML_NULL] = "nothing",
	[YAML_SCALAR] = "a single value",
	[YAML_SEQUENCE] = "a list",
	[YAML_MAPPING] = "a mapping",
};

static const struct yaml_file_format {
	const char *prefix;
	const char *noun;
	const char *remedy; /* shown if a file has this format where the other is expected */
} formats[] = {
	{ "cephtrace-profile/", "profile",
	  "Give a profile to cephtrace with --profiles, or to a classic tool with -i." },
	{ "cephtrace-probes/", "probe spec",
	  "Make a profile from it:  cephtrace-symgen -o DIR --probes SPEC BINARY" },
};

bool yaml_error(const struct yaml_node *node, struct error *err, const char *format, ...)
{
	char message[sizeof(err->message)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	return error_set(err, "%s:%u: %.80s%s%s", node->file, node->line,
			 node->key ? node->key : "", node->key ? ": " : "", message);
}

const struct yaml_node *yaml_get(const struct yaml_node *node, const char *key)
{
	if (!node || node->kind != YAML_MAPPING)
		return NULL;
	YAML_FOR_EACH(item, node) {
		if (!strcmp(item->key, key))
			return item;
	}
	return NULL;
}

struct yaml_node yaml_as_sequence(const struct yaml_node *node)
{
	struct yaml_node sequence = node ? *node : (struct yaml_node){ 0 };

	if (sequence.kind != YAML_SEQUENCE) {
		sequence.kind = YAML_SEQUENCE;
		sequence.text = NULL;
		sequence.items = node;
		sequence.count = node ? 1 : 0;
	}
	return sequence;
}

bool yaml_check_kind(const struct yaml_node *node, enum yaml_kind kind, struct error *err)
{
	if (!node || node->kind == kind)
		return true;
	if (node->kind == YAML_SCALAR)
		return yaml_error(node, err, "expected %s, found '%.80s'", kind_names[kind],
				  node->text);
	return yaml_error(node, err, "expected %s, found %s", kind_names[kind],
			  kind_names[node->kind]);
}

static int word_length(const char *word)
{
	return (int)strcspn(word, " ");
}

static const char *next_word(const char *word)
{
	word += word_length(word);
	return *word ? word + 1 : word;
}

static bool word_is(const char *word, const char *text)
{
	size_t length = strlen(text);

	return (size_t)word_length(word) == length && !memcmp(word, text, length);
}

/* The index of TEXT among WORDS, or -1. */
static int word_index(const char *words, const char *text)
{
	for (int index = 0; *words; words = next_word(words), index++) {
		if (word_is(words, text))
			return index;
	}
	return -1;
}

static bool unknown_word(const struct yaml_node *place, const char *what, const char *text,
			 const char *words, struct error *err)
{
	size_t best_distance = strlen(text) < 4 ? 2 : 3;
	const char *nearest = NULL;

	for (const char *word = words; *word; word = next_word(word)) {
		size_t distance =
			edit_distance(word, (size_t)word_length(word), text, strlen(text));

		if (distance < best_distance) {
			best_distance = distance;
			nearest = word;
		}
	}
	if (nearest)
		yaml_error(place, err, "unknown %s '%.80s'; did you mean '%.*s'?", what, text,
			   word_length(nearest), nearest);
	else
		yaml_error(place, err, "unknown %s '%.80s'", what, text);
	return error_remedy(err, "The %ss here are: %s", what, words);
}

static bool has_key(const struct yaml_node *mapping, const char *word)
{
	YAML_FOR_EACH(item, mapping) {
		if (word_is(word, item->key))
			return true;
	}
	return false;
}

bool yaml_check_keys(const struct yaml_node *node, const char *required, const char *optional,
		     struct error *err)
{
	if (!yaml_check_kind(node, YAML_MAPPING, err))
		return false;
	YAML_FOR_EACH(item, node) {
		struct yaml_node place = { .file = item->file, .line = item->line };
		char known[sizeof(err->remedy)];

		if (word_index(required, item->key) >= 0 || word_index(optional, item->key) >= 0)
			continue;
		snprintf(known, sizeof(known), "%s%s%s", required,
			 *required && *optional ? " " : "", optional);
		return unknown_word(&place, "key", item->key, known, err);
	}
	for (const char *word = required; node && *word; word = next_word(word)) {
		if (!has_key(node, word))
			return yaml_error(node, err, "key '%.*s' is missing", word_length(word),
					  word);
	}
	return true;
}

bool yaml_string(const struct yaml_node *node, const char **value, struct error *err)
{
	if (!node)
		return true;
	if (!yaml_check_kind(node, YAML_SCALAR, err))
		return false;
	*value = node->text;
	return *node->text || yaml_error(node, err, "the text is empty");
}

bool yaml_choice(const struct yaml_node *node, const char *words, size_t *value, struct error *err)
{
	int index;

	if (!node)
		return true;
	if (!yaml_check_kind(node, YAML_SCALAR, err))
		return false;
	index = word_index(words, node->text);
	if (index < 0)
		return unknown_word(node, "value", node->text, words, err);
	*value = (size_t)index;
	return true;
}

static const char *skip_sign(const char *text)
{
	return *text == '-' || *text == '+' ? text + 1 : text;
}

bool yaml_is_numeric(const struct yaml_node *node)
{
	return node && node->kind == YAML_SCALAR && isdigit((unsigned char)*skip_sign(node->text));
}

bool yaml_integer(const struct yaml_node *node, int64_t min, int64_t max, int64_t *value,
		  struct error *err)
{
	const char *digits;
	int64_t number;
	char *end;

	if (!node)
		return true;
	if (!yaml_check_kind(node, YAML_SCALAR, err))
		return false;
	digits = skip_sign(node->text);
	errno = 0;
	number = strtoll(node->text, &end, strncasecmp(digits, "0x", 2) ? 10 : 16);
	if (!yaml_is_numeric(node) || *end)
		return yaml_error(node, err, "'%.80s' is not an integer such as 40 or 0x28",
				  node->text);
	if (digits[0] == '0' && isdigit((unsigned char)digits[1]))
		return yaml_error(node, err, "%.80s is octal to some readers; drop the leading 0",
				  node->text);
	if (errno || number < min || number > max)
		return yaml_error(node, err, "%.80s is not from %" PRId64 " to %" PRId64,
				  node->text, min, max);
	*value = number;
	return true;
}

bool yaml_bool(const struct yaml_node *node, bool *value, struct error *err)
{
	static const char *const words[] = { "false", "true", "no", "yes", "off", "on" };

	if (!node)
		return true;
	if (!yaml_check_kind(node, YAML_SCALAR, err))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (!strcasecmp(node->text, words[i])) {
			*value = i % 2;
			return true;
		}
	}
	return yaml_error(node, err, "'%.80s' is neither true nor false", node->text);
}

/* Splits TEXT, such as "cephtrace-profile/1", into format and version. NULL if it is unknown. */
static const struct yaml_file_format *format_of(const char *text, unsigned long *version)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		size_t length = strlen(formats[i].prefix);

		if (!strncmp(text, formats[i].prefix, length) &&
		    isdigit((unsigned char)text[length])) {
			*version = strtoul(text + length, NULL, 10);
			return &formats[i];
		}
	}
	return NULL;
}

bool yaml_check_format(const struct yaml_node *document, const char *expected, struct error *err)
{
	const struct yaml_node *node = yaml_get(document, "format");
	unsigned long our_version = 0, version = 0;
	const struct yaml_file_format *ours = format_of(expected, &our_version), *found;
	const char *text = "";

	if (!node)
		return yaml_error(document, err, "this is not a %s: it has no 'format: %s'",
				  ours->noun, expected);
	if (!yaml_string(node, &text, err))
		return false;
	if (!strcmp(text, expected))
		return true;
	found = format_of(text, &version);
	if (found && found != ours) {
		yaml_error(node, err, "this is a %s, not a %s", found->noun, ours->noun);
		return error_remedy(err, "%s", found->remedy);
	}
	if (found && version > our_version) {
		yaml_error(node, err, "%.80s is newer than this program, which reads %s", text,
			   expected);
		return error_remedy(err, "Upgrade cephtrace to read this %s.", ours->noun);
	}
	return yaml_error(node, err, "expected %s, found '%.80s'", expected, text);
}
