/* Finds the valid names that are nearest to a misspelled one, for "Did you mean ...?". */
#pragma once

#include "schema/base/error.h"

#define NEAREST_MAX_NAMES 5

/* Fill in the first member and zero the rest. */
struct nearest {
	const char *wrong;
	struct {
		char *name;
		size_t distance;
	} best[NEAREST_MAX_NAMES]; /* the nearest first */
	size_t count;
};

void nearest_release(struct nearest *nearest);

/* Insertions, deletions, replacements and swaps, ignoring case. SIZE_MAX if B is too long. */
size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length);
/* How much two names differ, or SIZE_MAX if NAME is not worth suggesting for WRONG. */
size_t nearest_distance(const char *wrong, const char *name);

/* Each keeps a copy of NAME if it is among the nearest so far. NAME may be NULL. */
void nearest_offer(struct nearest *nearest, const char *name);
void nearest_offer_at(struct nearest *nearest, const char *name, size_t distance);

/* Puts the names first in ERR's remedy, if there are any, and returns false. */
bool nearest_suggest(const struct nearest *nearest, struct error *err);
