#include "symgen/compile/spec/path.h"

#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_$" DIGITS
#define MAX_INDEX_DIGITS 8

/* Each of these returns how many characters it took, which is 0 if TEXT is not of its kind. */

static size_t take_member(struct arena *arena, const char *text, struct path_step *step)
{
	size_t length = strspn(text, DIGITS) ? 0 : strspn(text, NAME_CHARACTERS);

	*step = (struct path_step){ .kind = STEP_MEMBER, .name = arena_copy(arena, text, length) };
	return length;
}

static size_t take_cast(struct arena *arena, const char *text, struct path_step *step)
{
	size_t end = 1;

	for (int depth = 1; text[end] && (depth += (text[end] == '(') - (text[end] == ')'));)
		end++;
	*step = (struct path_step){ .kind = STEP_CAST,
				    .name = arena_copy(arena, text + 1, end - 1) };
	return text[end] && end > 1 ? end + 1 : 0;
}

static size_t take_index(const char *text, struct path_step *step)
{
	size_t digits = strspn(text + 1, DIGITS);

	*step = (struct path_step){ .kind = STEP_INDEX, .index = strtoul(text + 1, NULL, 10) };
	return digits && digits <= MAX_INDEX_DIGITS && text[1 + digits] == ']' ? digits + 2 : 0;
}

static size_t take_step(struct arena *arena, const char *text, struct path_step *step)
{
	size_t length;

	if (text[0] == '[')
		return take_index(text, step);
	if (text[0] != '.')
		return 0;
	length = text[1] == '(' ? take_cast(arena, text + 1, step)
				: take_member(arena, text + 1, step);
	return length ? length + 1 : 0;
}

bool path_parse(struct arena *arena, const char *text, struct path *path, struct error *err)
{
	const char *at = text[0] == '&' ? text + 1 : text;
	size_t length;

	path->takes_address = text[0] == '&';
	/* No step but the first is shorter than two characters. */
	path->steps = arena_alloc(arena, strlen(text) / 2 + 2, sizeof(*path->steps));
	path->count = 1;
	for (length = take_member(arena, at, path->steps); length && at[length];) {
		at += length;
		length = take_step(arena, at, &path->steps[path->count++]);
	}
	if (length)
		return true;
	error_set(err, "'%.200s' is not a path: syntax error at '%.40s'", text, at);
	return error_remedy(err, "A path looks like op.target.osd, m.(MOSDOp).hobj or &op.ids[2]; "
				 "a dot also steps through pointers.");
}
