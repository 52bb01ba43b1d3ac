#include "tracer/store/codec/dictionary.h"

#include "tracer/store/codec/format.h"

struct dictionary_entry *dictionary_intern(struct dictionary_writer *dictionary, const char *text,
					   uint32_t length)
{
	struct hash_key key = { hash_bytes(0, text, length), length, 0 };
	struct dictionary_entry *entry = hash_map_get(&dictionary->by_hash, key);

	if (entry && (!length || !memcmp(entry->text, text, length)))
		return entry;
	/* Texts whose hashes collide displace each other, and so may be stored more than once. */
	entry = arena_take(&dictionary->arena, sizeof(*entry) + length);
	*entry = (struct dictionary_entry){ .length = length };
	if (length)
		memcpy(entry->text, text, length);
	hash_map_put(&dictionary->by_hash, key, entry);
	return entry;
}

static uint32_t shared_bytes(const struct dictionary_entry *a, const struct dictionary_entry *b)
{
	uint32_t limit = (uint32_t)min_u64(a->length, b->length), shared = 0;

	while (shared < limit && a->text[shared] == b->text[shared])
		shared++;
	return shared;
}

/* Whole lengths are stored, not those of the suffixes: they vary less. */
static void append_entries(struct payload *payload, struct dictionary_entry *const *entries,
			   size_t count, struct arena *scratch)
{
	uint64_t *lengths = arena_alloc(scratch, count, sizeof(*lengths));
	uint64_t *shared = arena_alloc(scratch, count, sizeof(*shared));
	size_t start;

	for (size_t i = 0; i < count; i++) {
		lengths[i] = entries[i]->length;
		shared[i] = i ? shared_bytes(entries[i - 1], entries[i]) : 0;
	}
	varint_append(&payload->plain, count);
	numbers_append(payload, lengths, count);
	numbers_append(payload, shared, count);
	start = payload->plain.length;
	for (size_t i = 0; i < count; i++)
		buffer_append(&payload->plain, entries[i]->text + shared[i],
			      lengths[i] - shared[i]);
	payload_end_run(payload, start);
}

void dictionary_append(struct payload *payload, struct dictionary_entry *const *values,
		       size_t count, struct arena *scratch)
{
	struct dictionary_entry **entries = arena_alloc(scratch, count, sizeof(*entries));
	uint64_t *references = arena_alloc(scratch, count, sizeof(*references));
	uint32_t entry_count = 0;

	/* A first use is always 0, so the references of unique texts compress to nothing. */
	for (size_t i = 0; i < count; i++) {
		references[i] = values[i]->reference;
		if (!references[i]) {
			entries[entry_count++] = values[i];
			values[i]->reference = entry_count;
		}
	}
	/* With one entry, all references can be 1, which makes the series a constant. */
	if (entry_count == 1)
		references[0] = 1;
	append_entries(payload, entries, entry_count, scratch);
	numbers_append(payload, references, count);
}

void dictionary_reset(struct dictionary_writer *dictionary)
{
	arena_reset(&dictionary->arena);
	hash_map_clear(&dictionary->by_hash);
}

void dictionary_release(struct dictionary_writer *dictionary)
{
	hash_map_release(&dictionary->by_hash);
	arena_release(&dictionary->arena);
}

bool dictionary_open(struct dictionary_reader *dictionary, struct cursor *from,
		     struct chunk_memory *memory)
{
	uint64_t count = cursor_varint(from);
	struct value previous = value_text("", 0);
	struct numbers_reader lengths, prefixes;
	struct cursor suffixes;

	if (count > memory->entries_left || !numbers_open(&lengths, from) ||
	    !numbers_open(&prefixes, from))
		return false;
	suffixes = section_take(from);
	memory->entries_left -= count;
	*dictionary = (struct dictionary_reader){
		.entries = chunk_memory_alloc(memory, count, sizeof(*dictionary->entries)),
		.count = count,
	};
	for (size_t i = 0; i < count; i++) {
		uint64_t length, prefix;
		const void *suffix;
		char *text;

		if (!numbers_next(&lengths, &length) || !numbers_next(&prefixes, &prefix) ||
		    length > min_u64(TEXT_MAX_BYTES, memory->text_bytes_left) ||
		    prefix > min_u64(length, previous.length))
			return false;
		suffix = cursor_bytes(&suffixes, length - prefix);
		if (!suffix)
			return false;
		memory->text_bytes_left -= length;
		text = chunk_memory_alloc(memory, length, 1);
		memcpy(text, previous.text, prefix);
		memcpy(text + prefix, suffix, length - prefix);
		previous = dictionary->entries[i] = value_text(text, length);
	}
	return true;
}
