/* A set of numbers that mostly run on, at about two bits each. A zeroed struct is empty. */
#pragma once

#include "schema/base/arena.h"
#include "schema/base/hash_map.h"

struct bit_set {
	struct hash_map blocks;
	struct arena arena;
};

/* The numbers that run on are in the key's `c`. Adding returns false if it was there already. */
bool bit_set_add(struct bit_set *set, struct hash_key key);
bool bit_set_has(const struct bit_set *set, struct hash_key key);
void bit_set_release(struct bit_set *set);
