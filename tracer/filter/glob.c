#include "tracer/filter/glob.h"

#include <ctype.h>
#include <stdlib.h>
#include <wctype.h>

#include "schema/base/memory.h"
#include "schema/base/utf8.h"

/* Bytes that are not UTF-8 are numbered from here, above every code point. */
#define FIRST_INVALID_BYTE 0x110000

struct glob_text {
	const char *next;
	const char *end;
};

static bool at_end(const struct glob_text *text)
{
	return text->next == text->end;
}

static bool take_if(struct glob_text *text, char wanted)
{
	if (at_end(text) || *text->next != wanted)
		return false;
	text->next++;
	return true;
}

static uint32_t take_character(struct glob_text *text)
{
	uint32_t c;
	size_t size = utf8_decode(text->next, (size_t)(text->end - text->next), &c);

	if (!size)
		return FIRST_INVALID_BYTE + (uint8_t)*text->next++;
	text->next += size;
	return c;
}

static uint32_t take_literal(struct glob_text *pattern)
{
	if (take_if(pattern, '\\') && at_end(pattern))
		return '\\';
	return take_character(pattern);
}

/* Takes a class such as [:digit:], or returns 0 and takes nothing. */
static wctype_t take_class(struct glob_text *set)
{
	struct glob_text rest = *set;
	char name[8] = { 0 };
	wctype_t class;

	if (!take_if(&rest, '[') || !take_if(&rest, ':'))
		return 0;
	for (size_t i = 0; i < sizeof(name) - 1 && !at_end(&rest) && *rest.next != ':'; i++)
		name[i] = *rest.next++;
	class = take_if(&rest, ':') && take_if(&rest, ']') ? wctype(name) : 0;
	if (class)
		*set = rest;
	return class;
}

/* Takes a class, a range or one character, and says whether C is in it. */
static bool take_set_item(struct glob_text *set, uint32_t c)
{
	wctype_t class = take_class(set);
	uint32_t low;

	if (class)
		return c < 0x80 && iswctype(c, class);
	low = take_literal(set);
	if (set->end - set->next < 2 || set->next[1] == ']' || !take_if(set, '-'))
		return c == low;
	return c <= take_literal(set) && c >= low;
}

/* PATTERN is just past a `[`. If no `]` follows, the `[` is a literal. */
static bool take_set(struct glob_text *pattern, uint32_t c)
{
	struct glob_text set = *pattern;
	bool negated = take_if(&set, '!') || take_if(&set, '^');
	bool found = false;

	while (!at_end(&set)) {
		found |= take_set_item(&set, c);
		if (take_if(&set, ']')) {
			*pattern = set;
			return found != negated;
		}
	}
	return c == '[';
}

/* Takes the part of PATTERN that stands for one character, and says whether C fits it. */
static bool take_match(struct glob_text *pattern, uint32_t c)
{
	if (take_if(pattern, '?'))
		return true;
	if (take_if(pattern, '['))
		return take_set(pattern, c);
	return take_literal(pattern) == c;
}

/* Only the latest star is ever retried, so the time is at most the product of the lengths. */
static bool matches(struct glob_text pattern, struct glob_text name, bool is_cut)
{
	struct glob_text retry_pattern = { 0 }, retry_name = { 0 };

	for (;;) {
		if (take_if(&pattern, '*')) {
			if (at_end(&pattern))
				return true;
			retry_pattern = pattern;
			retry_name = name;
		} else if (at_end(&name)) {
			return at_end(&pattern) && !is_cut;
		} else if (at_end(&pattern) || !take_match(&pattern, take_character(&name))) {
			if (!retry_pattern.next)
				return false;
			take_character(&retry_name);
			pattern = retry_pattern;
			name = retry_name;
		}
	}
}

static struct glob_text glob_text_of(const char *bytes, size_t length)
{
	const char *start = length ? bytes : "";

	return (struct glob_text){ start, start + length };
}

bool glob_list_matches(const struct glob_list *list, const struct value *name)
{
	for (size_t i = 0; value_present(name) && i < list->count; i++) {
		if (matches(glob_text_of(list->patterns[i].bytes, list->patterns[i].length),
			    glob_text_of(name->text, name->length), name->state == VALUE_CUT))
			return true;
	}
	return false;
}

static bool is_encoded_byte(const char *text)
{
	return text[0] == '%' && isxdigit((uint8_t)text[1]) && isxdigit((uint8_t)text[2]);
}

/* Returns whether TEXT holds a %XX. */
static bool add_pattern(struct glob_list *list, const char *text, enum glob_syntax syntax,
			bool decode)
{
	struct buffer *pattern = APPEND(list->patterns, list->count);
	bool has_encoded = false;

	for (; *text; text++) {
		bool literal = syntax == GLOB_LITERAL;
		char byte = *text;

		has_encoded |= is_encoded_byte(text);
		if (decode && is_encoded_byte(text)) {
			byte = (char)strtoul((char[]){ text[1], text[2], '\0' }, NULL, 16);
			literal = true;
			text += 2;
		}
		if (literal && ispunct((uint8_t)byte))
			buffer_append_char(pattern, '\\');
		buffer_append_char(pattern, byte);
	}
	return has_encoded;
}

void glob_list_add(struct glob_list *list, const char *pattern, enum glob_syntax syntax)
{
	if (add_pattern(list, pattern, syntax, false))
		add_pattern(list, pattern, syntax, true);
}

void glob_list_release(struct glob_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		buffer_release(&list->patterns[i]);
	free(list->patterns);
	*list = (struct glob_list){ 0 };
}
