#include "symgen/dwarf/types/signature.h"

#include "schema/base/scoped.h"
#include "symgen/dwarf/name.h"
#include "symgen/dwarf/types/type.h"

/* Stands for "const" in a canonical parameter list. */
#define CONST_MARK '#'

const char *signature_start(const char *text)
{
	const char *at = strrchr(text, ')');
	int depth = 0;

	if (!at || at[1 + strspn(at + 1, " const")])
		return NULL;
	while (at > text && (depth += (*at == ')') - (*at == '(')))
		at--;
	/* The brackets of the call operator are part of its name. */
	return at == text || !strcmp(strstr(text, "operator") ?: "", "operator()") ? NULL : at;
}

/* Moves each const to just before the * or & that it qualifies, or drops it if there is none. */
static void canonicalize(const char *text, struct buffer *out)
{
	RELEASED_BY(buffer_release) struct buffer tokens = { 0 };
	bool is_const = false;
	int depth = 0;

	name_normalize(text, &tokens);
	buffer_string(&tokens);
	for (char *rest = tokens.bytes, *token; *(token = strsep(&rest, " "));) {
		depth += (*token == '<') - (*token == '>');
		if (!depth && !strcmp(token, "const")) {
			is_const = true;
			continue;
		}
		if (!depth && is_const && strchr("*&", *token))
			buffer_append_char(out, CONST_MARK);
		is_const &= depth || !strchr("*&,)", *token);
		buffer_append_string(out, token);
	}
	if (is_const)
		buffer_append_char(out, CONST_MARK);
}

static enum signature_match match_spelling(const char *wanted, Dwarf_Die *function,
					   enum type_spelling spelling)
{
	RELEASED_BY(buffer_release) struct buffer written = { 0 }, own = { 0 };

	type_write_parameters(NULL, function, spelling, &written);
	canonicalize(buffer_string(&written), &own);
	if (!strcmp(buffer_string(&own), wanted))
		return SIGNATURE_SAME;
	if (own.bytes[own.length - 1] == CONST_MARK)
		own.length--;
	return strcmp(buffer_string(&own), wanted) ? SIGNATURE_DIFFERENT : SIGNATURE_SAME_BUT_CONST;
}

enum signature_match signature_match(const char *parameters, Dwarf_Die *function)
{
	RELEASED_BY(buffer_release) struct buffer wanted = { 0 };

	canonicalize(parameters, &wanted);
	return match_spelling(buffer_string(&wanted), function, TYPE_AS_DECLARED)
		       ?: match_spelling(buffer_string(&wanted), function, TYPE_WITHOUT_TYPEDEFS);
}
