/*
 * Texts that many rows repeat, such as hosts and op names, each kept once. Two are equal if their
 * pointers are. A zeroed struct is an empty set.
 */
#pragma once

#include "schema/base/arena.h"
#include "schema/base/hash_map.h"
#include "schema/value.h"

#define NAME_MAX_BYTES 256
#define NAMES_MAX 32768

/* What a name points to. */
struct name {
	struct value text;
	uint32_t serial;
};

struct names {
	struct hash_map by_hash;
	struct recent_name {
		struct value text;
		const struct value *name;
		uint32_t lease;
	} recent[1024]; /* by the address of the text */
	struct arena arena;
};

/* NULL if TEXT is not present, or the set is full. A longer text than NAME_MAX_BYTES is cut. */
const struct value *names_intern(struct names *names, const struct value *text);
void names_release(struct names *names);

/* As names_intern, and quick for a text that it was given before under LEASE: see row.h. */
static inline const struct value *names_recall(struct names *names, const struct value *text,
					       uint32_t lease)
{
	struct recent_name *recent =
		&names->recent[(text->u ^ text->u >> 10) % ARRAY_SIZE(names->recent)];

	if (!lease || recent->lease != lease || recent->text.text != text->text ||
	    recent->text.length != text->length || recent->text.state != text->state)
		*recent = (struct recent_name){ *text, names_intern(names, text), lease };
	return recent->name;
}

static inline struct value name_value(const struct value *name)
{
	return name ? *name : UNKNOWN_VALUE;
}

/* From 1, in the order that they came; 0 for NULL. */
static inline uint32_t name_serial(const struct value *name)
{
	return name ? ((const struct name *)name)->serial : 0;
}

/* By their bytes, with NULL last. */
int name_compare(const struct value *a, const struct value *b);

uint64_t text_hash(uint64_t seed, const struct value *text);
/* TEXT, cut to MOST_BYTES at the start of a character. */
struct value text_shortened(struct value text, size_t most_bytes);
