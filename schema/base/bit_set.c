#include "schema/base/bit_set.h"

#define BLOCK_BITS 256

static struct hash_key block_key(struct hash_key key)
{
	return (struct hash_key){ key.a, key.b, key.c / BLOCK_BITS };
}

bool bit_set_add(struct bit_set *set, struct hash_key key)
{
	uint8_t *block = hash_map_get(&set->blocks, block_key(key));

	if (bit_set_has(set, key))
		return false;
	if (!block) {
		block = arena_alloc(&set->arena, BLOCK_BITS / 8, 1);
		hash_map_put(&set->blocks, block_key(key), block);
	}
	block[key.c % BLOCK_BITS / 8] |= 1u << key.c % 8;
	return true;
}

bool bit_set_has(const struct bit_set *set, struct hash_key key)
{
	const uint8_t *block = hash_map_get(&set->blocks, block_key(key));

	return block && block[key.c % BLOCK_BITS / 8] >> key.c % 8 & 1;
}

void bit_set_release(struct bit_set *set)
{
	hash_map_release(&set->blocks);
	arena_release(&set->arena);
}
