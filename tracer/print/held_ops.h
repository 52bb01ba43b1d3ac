/*
 * The ops that the text output holds back because they have not finished, in bounded memory.
 *
 * Up to HELD_ROWS_MAX are kept whole, the oldest for sure. Of the others only the serial is kept,
 * so that they still count once however often they are seen, and stop counting when they finish.
 */
#pragma once

#include "schema/base/hash_map.h"
#include "schema/row/row.h"

#define HELD_ROWS_MAX 10000
#define HELD_BYTES_MAX (16 << 20)
#define HELD_SERIALS_MAX 98000 /* these fill a hash map of 4 MiB */

/* A zeroed struct holds nothing. */
struct held_ops {
	struct hash_map rows;
	size_t row_bytes;
	uint64_t newest_us;	 /* a row from before this takes the place of others */
	struct hash_map serials; /* a set: its values mean nothing */
	uint64_t arrivals;
	uint64_t unlisted; /* open ops whose rows were not kept */
	bool lost_count;   /* there may be more than that */
};

/* ROW is open. It takes the place of an earlier row of its op. */
void held_ops_put(struct held_ops *held, const struct row *row);
/* Drops the earlier row of ROW's op, if there is one. */
void held_ops_remove(struct held_ops *held, const struct row *row);
/* The `rows.count` rows that were kept, oldest first. The caller frees the array alone. */
const struct row **held_ops_sorted(const struct held_ops *held);
void held_ops_release(struct held_ops *held);
