#include "tracer/filter/glob.h"

#include <ctype.h>
#include <stdlib.h>
#include <wctype.h>

#include "schema/base/memory.h"
#include "schema/base/utf8.h"

/* Stray bytes are numbered from here, so that none equals a character. */
#define STRAY_BYTES 0x110000

struct span {
	const char *next;
	const char *end;
};

static bool at_end(const struct span *span)
{
	return span->next == span->end;
}

static bool take_if(struct span *span, char wanted)
{
	if (at_end(span) || *span->next != wanted)
		return false;
	span->next++;
	return true;
}

static uint32_t take_character(struct span *span)
{
	uint32_t c;
	size_t size = utf8_decode(span->next, (size_t)(span->end - span->next), &c);

	if (!size)
		return STRAY_BYTES + (uint8_t)*span->next++;
	span->next += size;
	return c;
}

static uint32_t take_literal(struct span *pattern)
{
	if (take_if(pattern, '\\') && at_end(pattern))
		return '\\';
	return take_character(pattern);
}

/* Takes a class such as [:digit:], or returns 0 and takes nothing. */
static wctype_t take_class(struct span *set)
{
	struct span rest = *set;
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
static bool take_set_item(struct span *set, uint32_t c)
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

/* PATTERN is just past a `[`. If nothing closes that, it stands for itself. */
static bool take_set(struct span *pattern, uint32_t c)
{
	struct span set = *pattern;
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
static bool take_match(struct span *pattern, uint32_t c)
{
	if (take_if(pattern, '?'))
		return true;
	if (take_if(pattern, '['))
		return take_set(pattern, c);
	return take_literal(pattern) == c;
}

/* Only the latest star is ever retried, so the time is at most the product of the lengths. */
static bool matches(struct span pattern, struct span name, bool is_cut)
{
	struct span retry_pattern = { 0 }, retry_name = { 0 };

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

static struct span span_over(const char *bytes, size_t length)
{
	const char *start = length ? bytes : "";

	return (struct span){ start, start + length };
}

bool glob_list_matches(const struct glob_list *list, const struct value *name)
{
	for (size_t i = 0; value_present(name) && i < list->count; i++) {
		if (matches(span_over(list->patterns[i].bytes, list->patterns[i].length),
			    span_over(name->text, name->length), name->state == VALUE_CUT))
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
