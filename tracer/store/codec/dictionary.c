#include "tracer/store/codec/dictionary.h"

#include "tracer/store/codec/format.h"

#define NUMBERS_AT_ONCE 64
#define AHEAD_ROOM (NUMBERS_AT_ONCE + NUMBERS_SLACK)

struct dictionary_entry *dictionary_intern(struct dictionary_writer *dictionary, const char *text,
					   uint32_t length)
{
	size_t slot = length ? 7 * length + (uint8_t)text[length - 1] + (uint8_t)text[0] : 0;
	struct dictionary_entry **recent =
		&dictionary->recent[slot % ARRAY_SIZE(dictionary->recent)];
	struct dictionary_entry *entry;
	struct hash_key key;

	if (dictionary_entry_is(*recent, text, length))
		return *recent;
	key = (struct hash_key){ hash_bytes(0, text, length), length, 0 };
	entry = hash_map_get(&dictionary->by_hash, key);
	/* Texts whose hashes collide take turns in the map, and may be stored more than once. */
	if (!dictionary_entry_is(entry, text, length)) {
		entry = arena_take(&dictionary->arena, sizeof(*entry) + length);
		*entry = (struct dictionary_entry){ .length = length };
		if (length)
			memcpy(entry->text, text, length);
		hash_map_put(&dictionary->by_hash, key, entry);
	}
	return *recent = entry;
}

static uint32_t shared_bytes(const struct dictionary_entry *a, const struct dictionary_entry *b)
{
	uint32_t limit = (uint32_t)min_u64(a->length, b->length), shared = 0;

	while (shared + 8 <= limit && !memcmp(a->text + shared, b->text + shared, 8))
		shared += 8;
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

	/* 0 is the next entry not used yet, so that texts that never repeat cost no references. */
	for (size_t i = 0; i < count; i++) {
		references[i] = values[i]->reference;
		if (!references[i]) {
			entries[entry_count++] = values[i];
			values[i]->reference = entry_count;
		}
	}
	/* A lone entry is named each time, which makes the series a constant. */
	if (entry_count == 1)
		references[0] = 1;
	append_entries(payload, entries, entry_count, scratch);
	numbers_append(payload, references, count);
}

void dictionary_reset(struct dictionary_writer *dictionary)
{
	arena_reset(&dictionary->arena);
	hash_map_clear(&dictionary->by_hash);
	memset((void *)dictionary->recent, 0, sizeof(dictionary->recent));
}

void dictionary_release(struct dictionary_writer *dictionary)
{
	hash_map_release(&dictionary->by_hash);
	arena_release(&dictionary->arena);
}

/* Gives number INDEX of the COUNT in SERIES, for each index in turn. AHEAD holds the next ones. */
static inline bool take_ahead(struct numbers_reader *series, uint64_t ahead[static AHEAD_ROOM],
			      size_t index, size_t count, uint64_t *number)
{
	size_t wanted = min_u64(count - index, NUMBERS_AT_ONCE);

	if (index % NUMBERS_AT_ONCE == 0 && numbers_take(series, ahead, wanted) < wanted)
		return false;
	*number = ahead[index % NUMBERS_AT_ONCE];
	return true;
}

/* Sets each entry's length, and returns room for all their texts. */
static char *measure(struct dictionary_reader *dictionary, struct cursor *from,
		     struct expansion *expansion)
{
	uint64_t total_bytes = 0, lengths[AHEAD_ROOM];
	struct numbers_reader series;

	if (!numbers_open(&series, from))
		return NULL;
	for (size_t i = 0; i < dictionary->count; i++) {
		uint64_t length;

		if (!take_ahead(&series, lengths, i, dictionary->count, &length) ||
		    length > TEXT_MAX_BYTES)
			return NULL;
		dictionary->entries[i].length = (uint32_t)length;
		total_bytes += length;
	}
	if (total_bytes > expansion->text_bytes_left)
		return NULL;
	expansion->text_bytes_left -= total_bytes;
	return expansion_take(expansion, total_bytes);
}

bool dictionary_open(struct dictionary_reader *dictionary, struct cursor *from,
		     struct expansion *expansion)
{
	struct value previous = value_text("", 0);
	uint64_t prefixes[AHEAD_ROOM];
	struct numbers_reader shared;
	struct cursor suffixes;
	char *text;

	*dictionary = (struct dictionary_reader){ .count = cursor_varint(from) };
	if (dictionary->count > expansion->entries_left)
		return false;
	expansion->entries_left -= dictionary->count;
	dictionary->entries = expansion_take(expansion, dictionary->count * sizeof(previous));
	text = measure(dictionary, from, expansion);
	if (!text || !numbers_open(&shared, from))
		return false;
	suffixes = section_take(from);
	for (size_t i = 0; i < dictionary->count; i++) {
		uint64_t length = dictionary->entries[i].length, prefix;
		const void *suffix;

		if (!take_ahead(&shared, prefixes, i, dictionary->count, &prefix))
			return false;
		suffix = cursor_bytes(&suffixes, length - prefix);
		if (!suffix || prefix > min_u64(length, previous.length))
			return false;
		memcpy(text, previous.text, prefix);
		memcpy(text + prefix, suffix, length - prefix);
		previous = dictionary->entries[i] = value_text(text, length);
		text += length;
	}
	return true;
}

size_t dictionary_resolve(struct dictionary_reader *dictionary, const uint64_t *references,
			  size_t count, struct value *texts, size_t stride)
{
	uint64_t introduced = dictionary->introduced, entry_count = dictionary->count;
	const struct value *entries = dictionary->entries;
	size_t good = 0;

	/* Most columns bring in all their entries in their first rows. */
#pragma GCC unroll 8
	for (; good < count; good++) {
		if (references[good] - 1 >= entry_count)
			break;
		texts[good * stride] = entries[references[good] - 1];
	}
	for (; good < count; good++) {
		uint64_t index;

		introduced += !references[good];
		index = (references[good] ?: introduced) - 1;
		if (index >= entry_count)
			break;
		texts[good * stride] = entries[index];
	}
	dictionary->introduced = introduced;
	return good;
}
