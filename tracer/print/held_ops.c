#include "tracer/print/held_ops.h"

#include <malloc.h>
#include <stdlib.h>

#include "schema/base/memory.h"
#include "schema/base/scoped.h"

enum key_kind {
	KEY_SERIAL,
	KEY_ARRIVAL, /* for a row without a serial, which no later row can replace */
};

static struct hash_key key_of(enum key_kind kind, uint64_t number)
{
	return (struct hash_key){ .a = kind, .b = number };
}

void held_ops_remove(struct held_ops *held, const struct row *row)
{
	const struct value *serial = &row->values[COLUMN_SERIAL];
	struct row *earlier;

	if (!value_present(serial))
		return;
	earlier = hash_map_remove(&held->rows, key_of(KEY_SERIAL, serial->u));
	if (earlier)
		held->row_bytes -= malloc_usable_size(earlier);
	else if (hash_map_remove(&held->serials, key_of(KEY_SERIAL, serial->u)))
		held->unlisted--;
	free(earlier);
}

static bool is_full(const struct held_ops *held)
{
	return held->rows.count >= HELD_ROWS_MAX || held->row_bytes >= HELD_BYTES_MAX;
}

static void count_unlisted(struct held_ops *held, const struct value *serial)
{
	if (!value_present(serial)) {
		held->unlisted++;
	} else if (held->serials.count < HELD_SERIALS_MAX) {
		hash_map_put(&held->serials, key_of(KEY_SERIAL, serial->u), held);
		held->unlisted++;
	} else {
		held->lost_count = true;
	}
}

/* Drops the rows of the newest quarter of the ops, and only counts them. */
static void make_room(struct held_ops *held)
{
	SCOPED_FREE const struct row **rows = held_ops_sorted(held);
	struct hash_map all = held->rows;

	held->newest_us = row_time_us(rows[all.count * 3 / 4]);
	held->rows = (struct hash_map){ 0 };
	for (size_t i = 0; i < all.capacity; i++) {
		struct row *row = all.slots[i].value;

		if (row && row_time_us(row) < held->newest_us) {
			hash_map_put(&held->rows, all.slots[i].key, row);
		} else if (row) {
			count_unlisted(held, &row->values[COLUMN_SERIAL]);
			held->row_bytes -= malloc_usable_size(row);
			free(row);
		}
	}
	hash_map_release(&all);
}

void held_ops_put(struct held_ops *held, const struct row *row)
{
	const struct value *serial = &row->values[COLUMN_SERIAL];
	struct hash_key key = value_present(serial) ? key_of(KEY_SERIAL, serial->u)
						    : key_of(KEY_ARRIVAL, held->arrivals++);
	struct row *clone;

	held_ops_remove(held, row);
	/* In a backlog, an older op's row can arrive after the table is full of newer ones. */
	if (is_full(held) && row_time_us(row) < held->newest_us)
		make_room(held);
	if (is_full(held)) {
		count_unlisted(held, serial);
		return;
	}
	clone = row_clone(row);
	held->row_bytes += malloc_usable_size(clone);
	held->newest_us = max_u64(held->newest_us, row_time_us(row));
	hash_map_put(&held->rows, key, clone);
}

static int compare_rows(const void *left, const void *right)
{
	const struct row *a = *(const struct row *const *)left;
	const struct row *b = *(const struct row *const *)right;

	return COMPARE(row_time_us(a), row_time_us(b))
		       ?: COMPARE(a->values[COLUMN_TID].u, b->values[COLUMN_TID].u);
}

const struct row **held_ops_sorted(const struct held_ops *held)
{
	return (const struct row **)hash_map_sorted(&held->rows, compare_rows);
}

void held_ops_release(struct held_ops *held)
{
	hash_map_release_with_values(&held->rows);
	hash_map_release(&held->serials);
	*held = (struct held_ops){ 0 };
}
