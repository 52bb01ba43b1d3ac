/* A row as a tree of values that know their names and types: what the library's users walk. */
#pragma once

#include "schema/base/arena.h"
#include "schema/row/row.h"
#include "tracer/library/cephtrace.h"

struct cephtrace_value {
	const char *name, *enumerator; /* each may be NULL */
	enum cephtrace_type type;
	enum cephtrace_state state;
	union {
		uint64_t u;
		int64_t i;
		double f;
		const char *text; /* with a NUL after it */
		struct cephtrace_value *members;
	};
	size_t length; /* bytes of text, or members; 0 unless it is known or cut */
};

/* The tree is in ARENA, and needs nothing of ROW afterwards. */
const struct cephtrace_value *tree_of_row(struct arena *arena, const struct row *row);
