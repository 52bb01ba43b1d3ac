#include "schema/cli/nearest.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "schema/base/buffer.h"
#include "schema/base/memory.h"
#include "schema/base/scoped.h"

#define MAX_COMPARED_BYTES 128
#define MIN_SUBSTRING_BYTES 3
/* A name is not suggested if its distance exceeds the nearest one's by more than this. */
#define MAX_SPREAD 2

void nearest_release(struct nearest *nearest)
{
	for (size_t i = 0; i < nearest->count; i++)
		free(nearest->best[i].name);
	nearest->count = 0;
}

static bool is_same(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t rows[3][MAX_COMPARED_BYTES + 1] = { 0 };

	if (b_length > MAX_COMPARED_BYTES)
		return SIZE_MAX;
	for (size_t i = 0; i <= a_length; i++) {
		size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *third = rows[(i + 1) % 3];

		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				row[j] = i + j;
				continue;
			}
			row[j] = min_u64(min_u64(above[j], row[j - 1]) + 1,
					 above[j - 1] + !is_same(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && is_same(a[i - 1], b[j - 2]) &&
			    is_same(a[i - 2], b[j - 1]))
				row[j] = min_u64(row[j], third[j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

size_t nearest_distance(const char *wrong, const char *name)
{
	size_t wrong_length = strlen(wrong), length = strlen(name);
	size_t shorter = min_u64(wrong_length, length), longer = max_u64(wrong_length, length);
	size_t max_edits = min_u64((wrong_length + 2) / 3, 4);

	if (longer <= MAX_COMPARED_BYTES && longer - shorter <= max_edits) {
		size_t edits = edit_distance(wrong, wrong_length, name, length);

		if (edits <= max_edits)
			return edits;
	}
	/* One name contains the other, as `m_pool` contains `pool`. */
	if (shorter >= MIN_SUBSTRING_BYTES &&
	    (strcasestr(name, wrong) || (2 * length >= wrong_length && strcasestr(wrong, name))))
		return max_edits + 1 + (longer - shorter) / 8;
	return SIZE_MAX;
}

void nearest_offer(struct nearest *nearest, const char *name)
{
	if (name)
		nearest_offer_at(nearest, name, nearest_distance(nearest->wrong, name));
}

void nearest_offer_at(struct nearest *nearest, const char *name, size_t distance)
{
	size_t position = 0;

	if (!name || distance == SIZE_MAX)
		return;
	for (size_t i = 0; i < nearest->count; i++) {
		if (!strcmp(nearest->best[i].name, name))
			return;
		position += nearest->best[i].distance <= distance;
	}
	if (position == NEAREST_MAX_NAMES)
		return;
	if (nearest->count == NEAREST_MAX_NAMES)
		free(nearest->best[--nearest->count].name);
	for (size_t i = nearest->count++; i > position; i--)
		nearest->best[i] = nearest->best[i - 1];
	nearest->best[position].name = memory_strdup(name);
	nearest->best[position].distance = distance;
}

bool nearest_suggest(const struct nearest *nearest, struct error *err)
{
	RELEASED_BY(buffer_release) struct buffer names = { 0 };
	size_t count = 0;

	while (count < nearest->count &&
	       nearest->best[count].distance <= nearest->best[0].distance + MAX_SPREAD)
		count++;
	for (size_t i = 0; i < count; i++) {
		if (i)
			buffer_append_string(&names, i + 1 < count ? ", " : " or ");
		buffer_append_string(&names, nearest->best[i].name);
	}
	if (count) {
		struct error before = *err;

		err->remedy[0] = '\0';
		error_remedy(err, "Did you mean %s?", buffer_string(&names));
		if (before.remedy[0])
			error_remedy(err, "%s", before.remedy);
	}
	return false;
}
