#include "tracer/store/write/row_batch.h"

#include <stdlib.h>

#include "tracer/store/codec/column_writer.h"
#include "tracer/store/codec/declaration.h"
#include "tracer/store/codec/time_range.h"

/* Larger chunks compress hardly better, and a merge holds one or two chunks of each file. */
#define FULL_ROWS 4096
#define FULL_BYTES (4u << 20)
#define ROW_MAX_TEXT_BYTES (1u << 20)

struct row_sort_key {
	uint64_t time_us;
	uint32_t position;
};

struct row_batch {
	enum table_id table;
	enum column_id ids[COLUMN_COUNT];
	struct column_writer writers[COLUMN_COUNT]; /* in step with `ids` */
	size_t column_count;
	struct column_budget budget;
	struct row_sort_key keys[FULL_ROWS];
	uint32_t row_count;
	uint64_t reach_us;
	struct hash_map latest_keys; /* by serial */
	struct arena scratch;
};

struct row_batch *row_batch_create(enum table_id table)
{
	struct row_batch *batch = NEW(struct row_batch);

	batch->table = table;
	for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
		if (!table_has(table, id))
			continue;
		column_writer_init(&batch->writers[batch->column_count], &columns[id]);
		batch->ids[batch->column_count++] = id;
	}
	return batch;
}

void row_batch_destroy(struct row_batch *batch)
{
	if (!batch)
		return;
	for (size_t i = 0; i < batch->column_count; i++)
		column_writer_release(&batch->writers[i]);
	hash_map_release(&batch->latest_keys);
	arena_release(&batch->scratch);
	free(batch);
}

bool row_batch_is_empty(const struct row_batch *batch)
{
	return !batch->row_count;
}

/* The row_time_us of the row as a reader will see it, without columns that its table lacks. */
static uint64_t stored_time_us(const struct row *row)
{
	bool timed = value_present(&row->values[COLUMN_TIME]) ||
		     (table_has(row->table, COLUMN_SEEN_AT) &&
		      value_present(&row->values[COLUMN_SEEN_AT]));

	return timed ? row_time_us(row) : 0;
}

bool row_batch_can_take(const struct row_batch *batch, const struct row *row)
{
	const struct value *serial = &row->values[COLUMN_SERIAL];
	const struct row_sort_key *earlier = NULL;

	if (value_present(serial))
		earlier = hash_map_get(&batch->latest_keys, (struct hash_key){ .a = serial->u });
	return batch->row_count < FULL_ROWS && batch->budget.used_bytes < FULL_BYTES &&
	       (!earlier || earlier->time_us <= stored_time_us(row));
}

void row_batch_add(struct row_batch *batch, const struct row *row)
{
	const struct value *serial = &row->values[COLUMN_SERIAL];
	struct row_sort_key *key = &batch->keys[batch->row_count];

	*key = (struct row_sort_key){ stored_time_us(row), batch->row_count++ };
	if (value_present(serial))
		hash_map_put(&batch->latest_keys, (struct hash_key){ .a = serial->u }, key);
	batch->reach_us = max_u64(batch->reach_us, row_reach_us(row));
	batch->budget.text_bytes_left = ROW_MAX_TEXT_BYTES;
	for (size_t i = 0; i < batch->column_count; i++)
		column_writer_add(&batch->writers[i], &row->values[batch->ids[i]], &batch->budget);
}

static int compare_keys(const void *left, const void *right)
{
	const struct row_sort_key *a = left, *b = right;

	return COMPARE(a->time_us, b->time_us) ?: COMPARE(a->position, b->position);
}

/* A column with nothing but unknown values is left out. */
static void append_columns(struct row_batch *batch, const uint32_t *order, struct payload *payload)
{
	enum column_id stored_ids[COLUMN_COUNT];
	size_t stored_count = 0;

	for (size_t i = 0; i < batch->column_count; i++) {
		if (batch->writers[i].has_values)
			stored_ids[stored_count++] = batch->ids[i];
	}
	declaration_append_table(&payload->plain, batch->table, stored_ids, stored_count);
	for (size_t i = 0; i < batch->column_count; i++) {
		if (batch->writers[i].has_values)
			column_writer_append(&batch->writers[i], order, batch->row_count, payload,
					     &batch->scratch);
		column_writer_reset(&batch->writers[i]);
		arena_reset(&batch->scratch);
	}
}

void row_batch_drain(struct row_batch *batch, struct payload *payload, struct chunk_header *header)
{
	uint32_t order[FULL_ROWS];

	qsort(batch->keys, batch->row_count, sizeof(*batch->keys), compare_keys);
	for (size_t i = 0; i < batch->row_count; i++)
		order[i] = batch->keys[i].position;
	append_columns(batch, order, payload);
	header->rows = batch->row_count;
	header->first_us = batch->keys[0].time_us;
	header->last_us = batch->keys[batch->row_count - 1].time_us;
	header->reach_us = batch->reach_us;

	hash_map_release(&batch->latest_keys);
	batch->budget.used_bytes = 0;
	batch->row_count = 0;
	batch->reach_us = 0;
}
