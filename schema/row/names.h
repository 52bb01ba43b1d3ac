/*
 * Interns the texts that many rows repeat, such as hosts and op names. Each is kept once, so two
 * names of one set are equal if their pointers are. A zeroed struct is an empty set.
 */
#pragma once

#include "schema/base/arena.h"
#include "schema/base/hash_map.h"
#include "schema/row/row.h"

#define NAME_MAX_BYTES 256
#define NAMES_MAX 32768

/* What a name points to. */
struct interned_name {
	struct value text;
	uint32_t serial;
};

struct names {
	struct hash_map by_hash;
	struct arena arena;
	bool is_full; /* some texts could not be interned */
};

/* NULL if TEXT is not present, or the set is full. A longer text than NAME_MAX_BYTES is cut. */
const struct value *names_intern(struct names *names, const struct value *text);
void names_release(struct names *names);

static inline struct value name_value(const struct value *name)
{
	return name ? *name : UNKNOWN_VALUE;
}

/* Names are numbered from 1, in the order in which they were interned. NULL has 0. */
static inline uint32_t name_serial(const struct value *name)
{
	return name ? ((const struct interned_name *)name)->serial : 0;
}

/* Compares the bytes. NULL sorts last. */
int name_compare(const struct value *a, const struct value *b);

uint64_t text_hash(uint64_t seed, const struct value *text);
/* Hashes the contents of VALUE, for any type of COLUMN. */
uint64_t value_hash(uint64_t seed, const struct column *column, const struct value *value);

/* TEXT, cut to MAX_BYTES at the start of a character. */
static inline struct value text_shortened(struct value text, size_t max_bytes)
{
	size_t length = max_bytes;

	if (text.length <= max_bytes || !value_present(&text))
		return text;
	while (length && max_bytes - length < 3 && (text.text[length] & 0xc0) == 0x80)
		length--;
	return (struct value){ .text = text.text, .length = (uint32_t)length, .state = VALUE_CUT };
}
