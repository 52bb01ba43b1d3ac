/* A set of mostly consecutive numbers, at about two bits each. A zeroed struct is empty. */
#pragma once

#include "schema/base/arena.h"
#include "schema/base/hash_map.h"

struct bit_set {
	struct hash_map blocks;
	struct arena arena;
};

/* Put the consecutive part in the key's `c`. Adding returns false if the key was in the set. */
bool bit_set_add(struct bit_set *set, struct hash_key key);
bool bit_set_has(const struct bit_set *set, struct hash_key key);
void bit_set_release(struct bit_set *set);
