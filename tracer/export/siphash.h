/* SipHash-2-4, a keyed pseudorandom function. */
#pragma once

#include "schema/base/macros.h"

struct siphash_key {
	uint64_t low, high; /* bytes 0 to 7 and 8 to 15, little-endian */
};

uint64_t siphash(struct siphash_key key, const void *bytes, size_t length);
