#include "tracer/store/codec/metadata_set.h"

#include "schema/base/scoped.h"
#include "tracer/store/codec/chunk_header.h"

/* Together with CHUNK_MAX_METADATA, this keeps a description within the limits of a chunk. */
#define SET_MAX_BYTES (4u << 20)

struct stored_metadata {
	char *bytes; /* the kind, the id, the items */
	uint32_t length;
	uint32_t memory_bytes;		/* encoded and decoded together */
	uint32_t kind_bytes, key_bytes; /* up to the end of the kind, and of the id */
	uint32_t kind_checksum, key_checksum;
	bool changed;
};

static bool same_kind(const struct stored_metadata *a, const struct stored_metadata *b)
{
	return a->kind_checksum == b->kind_checksum && a->kind_bytes == b->kind_bytes;
}

static bool same_key(const struct stored_metadata *a, const struct stored_metadata *b)
{
	return a->key_checksum == b->key_checksum && a->key_bytes == b->key_bytes &&
	       !memcmp(a->bytes, b->bytes, a->key_bytes);
}

static void remove_entry(struct metadata_set *set, size_t index)
{
	struct stored_metadata *entry = &set->entries[index];

	set->total_bytes -= entry->memory_bytes;
	free(entry->bytes);
	memmove(entry, entry + 1, (--set->count - index) * sizeof(*entry));
}

/* The oldest entry that has an id, so that entries about the whole recording are kept longest. */
static size_t least_needed(const struct metadata_set *set)
{
	for (size_t i = 0; i < set->count; i++) {
		if (set->entries[i].key_bytes > set->entries[i].kind_bytes + 1)
			return i;
	}
	return 0;
}

/* Returns false if the set already has an identical entry. */
static bool make_room(struct metadata_set *set, const struct stored_metadata *entry)
{
	size_t of_kind = 0, oldest = 0;

	for (size_t i = set->count; i--;) {
		const struct stored_metadata *old = &set->entries[i];

		if (same_key(old, entry)) {
			if (old->length == entry->length &&
			    !memcmp(old->bytes, entry->bytes, entry->length))
				return false;
			remove_entry(set, i);
			of_kind = 0;
			break;
		}
		if (same_kind(old, entry)) {
			of_kind++;
			oldest = i;
		}
	}
	if (of_kind >= MAX_METADATA_PER_KIND)
		remove_entry(set, oldest);
	while (set->count >= CHUNK_MAX_METADATA ||
	       set->total_bytes + entry->memory_bytes > SET_MAX_BYTES)
		remove_entry(set, least_needed(set));
	return true;
}

static void put_stored(struct metadata_set *set, const void *bytes, size_t length,
		       size_t memory_bytes)
{
	struct stored_metadata entry = { .bytes = (char *)bytes,
					 .length = length,
					 .memory_bytes = memory_bytes,
					 .changed = true };
	struct cursor cursor = cursor_over(bytes, length);

	section_take(&cursor);
	entry.kind_bytes = length - cursor_left(&cursor);
	entry.kind_checksum = trace_checksum(bytes, entry.kind_bytes);
	if (cursor_varint(&cursor))
		section_take(&cursor);
	entry.key_bytes = length - cursor_left(&cursor);
	entry.key_checksum = trace_checksum(bytes, entry.key_bytes);
	if (memory_bytes > SET_MAX_BYTES || !make_room(set, &entry))
		return;
	entry.bytes = memcpy(memory_resize(NULL, length, 1), bytes, length);
	*APPEND(set->entries, set->count) = entry;
	set->total_bytes += memory_bytes;
	set->changed = true;
}

static size_t memory_bytes_of(const struct metadata *entry, size_t stored_bytes)
{
	return stored_bytes + sizeof(*entry) + entry->item_count * sizeof(*entry->items);
}

static void append_item(struct buffer *out, const struct metadata_item *item)
{
	const struct value *value = &item->value;
	bool too_long =
		item->type == TYPE_TEXT && value_present(value) && value->length > TEXT_MAX_BYTES;

	section_append_string(out, item->key);
	varint_append(out, item->type);
	varint_append(out, too_long ? VALUE_CUT : value->state);
	if (!value_present(value))
		section_append_string(out, "");
	else if (item->type == TYPE_TEXT)
		section_append(out, value->text, too_long ? TEXT_MAX_BYTES : value->length);
	else
		section_append(out, &value->u, sizeof(value->u));
}

void metadata_set_put(struct metadata_set *set, const struct metadata *entry)
{
	RELEASED_BY(buffer_release) struct buffer stored = { 0 };

	section_append_string(&stored, entry->kind);
	varint_append(&stored, entry->id != NULL);
	if (entry->id)
		section_append_string(&stored, entry->id);
	for (size_t i = 0; i < min_u64(entry->item_count, METADATA_MAX_ITEMS); i++)
		append_item(&stored, &entry->items[i]);
	put_stored(set, stored.bytes, stored.length, memory_bytes_of(entry, stored.length));
}

static const char *take_string(struct cursor *cursor, struct arena *arena)
{
	struct cursor section = section_take(cursor);

	return arena_copy(arena, section.next, cursor_left(&section));
}

/* An item of a type that this program does not know comes out as unknown text. */
static struct metadata_item take_item(struct cursor *cursor, struct arena *arena)
{
	struct metadata_item item = { .key = take_string(cursor, arena), .type = TYPE_TEXT };
	uint64_t type = cursor_varint(cursor), state = cursor_varint(cursor);
	struct cursor content = section_take(cursor);

	if (type < TYPE_UINT || type > TYPE_PG)
		return item;
	item.type = (enum column_type)type;
	if (state == VALUE_KNOWN || state == VALUE_CUT) {
		item.value = type == TYPE_TEXT
				     ? value_text((const char *)content.next, cursor_left(&content))
				     : value_uint(cursor_uint(&content, sizeof(uint64_t)));
	}
	if (state > VALUE_ABSENT || content.failed || item.value.length > TEXT_MAX_BYTES)
		cursor_fail(cursor);
	else
		item.value.state = (enum value_state)state;
	return item;
}

static bool decode(struct cursor stored, struct metadata *entry, struct arena *arena)
{
	SCOPED_FREE struct metadata_item *items = NULL;
	size_t count = 0;

	entry->kind = take_string(&stored, arena);
	entry->id = cursor_varint(&stored) ? take_string(&stored, arena) : NULL;
	while (cursor_left(&stored) && count < METADATA_MAX_ITEMS)
		*APPEND(items, count) = take_item(&stored, arena);
	entry->items = arena_copy(arena, items, count * sizeof(*items));
	entry->item_count = count;
	return !stored.failed && !cursor_left(&stored);
}

bool metadata_set_take(struct metadata_set *set, struct cursor *from)
{
	RELEASED_BY(arena_release) struct arena scratch = { 0 };

	for (size_t count = 0; cursor_left(from); count++) {
		struct cursor stored = section_take(from);
		struct metadata entry;

		if (count == CHUNK_MAX_METADATA || !decode(stored, &entry, &scratch))
			return false;
		put_stored(set, stored.next, cursor_left(&stored),
			   memory_bytes_of(&entry, cursor_left(&stored)));
		arena_reset(&scratch);
	}
	return !from->failed;
}

void metadata_set_copy(struct metadata_set *set, const struct metadata_set *from)
{
	for (size_t i = 0; i < from->count; i++)
		put_stored(set, from->entries[i].bytes, from->entries[i].length,
			   from->entries[i].memory_bytes);
}

void metadata_set_append(struct metadata_set *set, bool all, struct buffer *out)
{
	for (size_t i = 0; i < set->count; i++) {
		struct stored_metadata *entry = &set->entries[i];

		if (all || entry->changed)
			section_append(out, entry->bytes, entry->length);
		entry->changed = false;
	}
	set->changed = false;
}

const struct metadata *metadata_set_list(const struct metadata_set *set, struct arena *arena)
{
	struct metadata *entries = arena_alloc(arena, set->count, sizeof(*entries));

	for (size_t i = 0; i < set->count; i++)
		decode(cursor_over(set->entries[i].bytes, set->entries[i].length), &entries[i],
		       arena);
	return entries;
}

void metadata_set_release(struct metadata_set *set)
{
	for (size_t i = 0; i < set->count; i++)
		free(set->entries[i].bytes);
	free(set->entries);
	*set = (struct metadata_set){ 0 };
}
