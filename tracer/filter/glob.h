/*
 * Shell patterns for names that fnmatch cannot take: any bytes, NUL and broken UTF-8 included.
 *
 * `*`, `?`, `[...]` and `\` work as in a shell, with no special case for `/` or a leading dot.
 * A character is one UTF-8 sequence, or else one byte. The locale plays no part.
 */
#pragma once

#include "schema/base/buffer.h"
#include "schema/row/value.h"

/* A zeroed struct is an empty list. */
struct glob_list {
	struct buffer *patterns;
	size_t count;
};

enum glob_syntax {
	GLOB_WILDCARDS,
	GLOB_LITERAL, /* no character is special */
};

/*
 * People paste names from our own output, so a pattern that holds %XX is added twice: literally,
 * and with those bytes decoded.
 */
void glob_list_add(struct glob_list *list, const char *pattern, enum glob_syntax syntax);
void glob_list_release(struct glob_list *list);

/* Whether any pattern matches. A cut name matches only if every possible ending would. */
bool glob_list_matches(const struct glob_list *list, const struct value *name);
