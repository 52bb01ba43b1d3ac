/*
 * The texts of one column in one chunk. Each is stored once, as the part that differs from the one
 * before it, and the values refer to them.
 */
#pragma once

#include "schema/base/arena.h"
#include "schema/base/hash_map.h"
#include "schema/row/value.h"
#include "tracer/store/codec/expansion.h"
#include "tracer/store/codec/numbers.h"

struct dictionary_entry {
	uint32_t length;
	uint32_t reference; /* its position plus one, once it has been stored */
	char text[];
};

/* A zeroed struct is empty. */
struct dictionary_writer {
	struct arena arena;
	struct hash_map by_hash;
	struct dictionary_entry *recent[32]; /* by length and last byte */
};

/* Names are short, so this is quicker than a call. */
static inline bool dictionary_entry_is(const struct dictionary_entry *entry, const char *text,
				       uint32_t length)
{
	const char *own = entry ? entry->text : NULL;

	if (!own || entry->length != length)
		return false;
	if (length < 4)
		return !length || (own[0] == text[0] && own[length / 2] == text[length / 2] &&
				   own[length - 1] == text[length - 1]);
	if (length < 8)
		return !memcmp(own, text, 4) && !memcmp(own + length - 4, text + length - 4, 4);
	for (; length > 8; length -= 8) {
		if (memcmp(own + length - 8, text + length - 8, 8) != 0)
			return false;
	}
	return !memcmp(own, text, 8);
}

/* The entry for TEXT, valid until the reset. */
struct dictionary_entry *dictionary_intern(struct dictionary_writer *dictionary, const char *text,
					   uint32_t length);
/* Appends the dictionary of these values, then the values. Once for each reset. */
void dictionary_append(struct payload *payload, struct dictionary_entry *const *values,
		       size_t count, struct arena *scratch);
void dictionary_reset(struct dictionary_writer *dictionary);
void dictionary_release(struct dictionary_writer *dictionary);

struct dictionary_reader {
	struct value *entries;
	uint64_t count;
	uint64_t introduced;
};

/* Reads up to the series of references, which is for dictionary_resolve. */
bool dictionary_open(struct dictionary_reader *dictionary, struct cursor *from,
		     struct expansion *expansion);

/* Sets every STRIDE-th of TEXTS from the next references. Returns how many have an entry. */
size_t dictionary_resolve(struct dictionary_reader *dictionary, const uint64_t *references,
			  size_t count, struct value *texts, size_t stride);
