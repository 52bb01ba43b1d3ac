/*
 * The texts of one column in one chunk. Each text is stored once, without the prefix that it shares
 * with the text before it. A value is a reference: the position of its text plus one, or 0 for the
 * first text that no value has used yet.
 */
#pragma once

#include "schema/base/hash_map.h"
#include "schema/row/value.h"
#include "tracer/store/codec/chunk_memory.h"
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
};

/* The entry for TEXT, valid until the reset. */
struct dictionary_entry *dictionary_intern(struct dictionary_writer *dictionary, const char *text,
					   uint32_t length);
/* Appends the dictionary of VALUES, and then their references. Call it once between resets. */
void dictionary_append(struct payload *payload, struct dictionary_entry *const *values,
		       size_t count, struct arena *scratch);
void dictionary_reset(struct dictionary_writer *dictionary);
void dictionary_release(struct dictionary_writer *dictionary);

struct dictionary_reader {
	struct value *entries;
	uint64_t count;
	uint64_t used_count; /* how many references were 0 so far */
};

/* Reads the texts, and leaves FROM at the references. Returns false if they are malformed. */
bool dictionary_open(struct dictionary_reader *dictionary, struct cursor *from,
		     struct chunk_memory *memory);

/* Sets the text and length of VALUE from the column's next REFERENCE. False if that is invalid. */
static inline bool dictionary_look_up(struct dictionary_reader *dictionary, uint64_t reference,
				      struct value *value)
{
	if (!reference)
		reference = ++dictionary->used_count;
	if (reference > dictionary->count)
		return false;
	value->text = dictionary->entries[reference - 1].text;
	value->length = dictionary->entries[reference - 1].length;
	return true;
}
