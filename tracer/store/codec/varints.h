/* Decodes many varints at once. */
#pragma once

#include "schema/base/cursor.h"

#define VARINTS_SLACK 8

/*
 * Takes up to COUNT varints, and stores each as BASE + (varint << SHIFT). Returns how many there
 * were. NUMBERS has VARINTS_SLACK to spare.
 */
size_t varints_take(struct cursor *from, uint64_t *numbers, size_t count, uint64_t base,
		    unsigned shift);
