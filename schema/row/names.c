#include "schema/row/names.h"

uint64_t text_hash(uint64_t seed, const struct value *text)
{
	return hash_bytes(seed ^ text->state, text->text, value_present(text) ? text->length : 0);
}

uint64_t value_hash(uint64_t seed, const struct column *column, const struct value *value)
{
	if (!value_present(value))
		return hash_key_mix((struct hash_key){ seed, value->state, 0 });
	if (column->type == TYPE_TEXT)
		return text_hash(seed, value);
	if (!column->member_count)
		return hash_key_mix((struct hash_key){ seed, value->state, value->u });
	for (size_t i = 0; i < value->length * column->member_count; i++)
		seed = value_hash(seed, &column->members[i % column->member_count],
				  &value->items[i]);
	return hash_key_mix((struct hash_key){ seed, value->state, value->length });
}

const struct value *names_intern(struct names *names, const struct value *text)
{
	struct value wanted = text_shortened(*text, NAME_MAX_BYTES), *name;
	struct hash_key key;

	if (!value_present(text))
		return NULL;
	for (key = (struct hash_key){ .a = text_hash(0, &wanted) };
	     (name = hash_map_get(&names->by_hash, key)); key.b++) {
		if (!name_compare(name, &wanted))
			return name;
	}
	if (names->by_hash.count == NAMES_MAX) {
		names->is_full = true;
		return NULL;
	}
	name = arena_alloc(&names->arena, 1, sizeof(struct interned_name));
	((struct interned_name *)name)->serial = (uint32_t)names->by_hash.count + 1;
	*name = wanted;
	name->text = arena_copy(&names->arena, wanted.text, wanted.length);
	hash_map_put(&names->by_hash, key, name);
	return name;
}

void names_release(struct names *names)
{
	hash_map_release(&names->by_hash);
	arena_release(&names->arena);
}

int name_compare(const struct value *a, const struct value *b)
{
	size_t shared;
	int order;

	if (!a || !b)
		return !a - !b;
	shared = min_u64(a->length, b->length);
	order = shared ? memcmp(a->text, b->text, shared) : 0;
	order = order ?: COMPARE(a->length, b->length);
	return order ?: COMPARE(a->state, b->state);
}
