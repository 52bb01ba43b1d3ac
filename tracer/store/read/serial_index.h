/*
 * Finds the rows that a later row with the same serial replaces, in at most 48 MiB.
 *
 * It is given the rows of one recording as they were written, and holds the place of the latest row
 * of each op. It forgets finished ops when it needs room, so its size depends on how many ops were
 * open at once. If those are too many, it handles a share of the serials, and asks for another
 * pass.
 */
#pragma once

#include "schema/base/macros.h"
#include "schema/base/scoped.h"

struct row_place {
	uint32_t chunk; /* the caller's number for it */
	uint16_t row;
	bool is_final; /* no later row can replace it */
};

struct serial_index;

#define MAX_SERIAL_SLOTS (1u << 21)

/* MAX_SLOTS is a power of two, and at least 16. A slot takes 16 bytes. */
struct serial_index *serial_index_create(size_t max_slots);
void serial_index_destroy(struct serial_index *index);
DEFINE_SCOPED(serial_index, serial_index_destroy)

/*
 * Returns true, and sets *REPLACED, if the row at PLACE replaces an earlier row. A later pass may
 * report the same row again.
 */
bool serial_index_add(struct serial_index *index, uint64_t serial, struct row_place place,
		      struct row_place *replaced);
/* After the last row: whether all rows must be added again. */
bool serial_index_next_pass(struct serial_index *index);
