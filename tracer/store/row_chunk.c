#include "tracer/store/row_chunk.h"

#include "tracer/store/column_reader.h"
#include "tracer/store/declaration.h"

struct row_chunk {
	struct row row;
	struct column_reader readers[COLUMN_COUNT];
	enum column_id varying[COLUMN_COUNT]; /* the others are in `row` for good */
	size_t varying_count;
	uint32_t rows_left;
	uint64_t time_us, last_us; /* the next row lies between these */
	bool failed, foreign;
	struct buffer plain;
	struct expansion expansion;
};

static bool open_columns(struct row_chunk *chunk)
{
	struct cursor data = cursor_over(chunk->plain.bytes, chunk->plain.length);
	struct cursor declarations = section_take(&data);

	chunk->row.table = declaration_take_table(&declarations);
	if (declarations.failed)
		return false;
	chunk->foreign = chunk->row.table == TABLE_COUNT;
	if (chunk->foreign)
		return true;
	if (!column_readers_open(chunk->readers, columns, COLUMN_COUNT, declarations, &data,
				 TABLE_MAX_COLUMNS, &chunk->expansion))
		return false;
	for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
		if (!chunk->readers[id].column || !table_has(chunk->row.table, id))
			continue;
		if (chunk->readers[id].fixed)
			chunk->row.values[id] = chunk->readers[id].value;
		else
			chunk->varying[chunk->varying_count++] = id;
	}
	return true;
}

struct row_chunk *row_chunk_create(const struct label *label, struct buffer *plain)
{
	struct row_chunk *chunk = NEW(struct row_chunk);

	chunk->plain = *plain;
	*plain = (struct buffer){ 0 };
	chunk->time_us = label->first_us;
	chunk->last_us = label->last_us;
	chunk->expansion = (struct expansion){
		.text_bytes_left = CHUNK_MAX_TEXT_BYTES,
		.entries_left = CHUNK_MAX_ENTRIES,
		.records_left = CHUNK_MAX_RECORDS,
	};
	chunk->failed = !open_columns(chunk);
	chunk->rows_left = chunk->foreign ? 0 : label->rows;
	return chunk;
}

void row_chunk_destroy(struct row_chunk *chunk)
{
	if (!chunk)
		return;
	buffer_release(&chunk->plain);
	arena_release(&chunk->expansion.arena);
	free(chunk);
}

static bool decode_row(struct row_chunk *chunk)
{
	uint64_t earliest_us = chunk->time_us;

	for (size_t i = 0; i < chunk->varying_count; i++) {
		enum column_id id = chunk->varying[i];

		if (!column_reader_next(&chunk->readers[id], &chunk->row.values[id],
					&chunk->expansion))
			return false;
	}
	chunk->time_us = row_time_us(&chunk->row);
	return chunk->time_us >= earliest_us && chunk->time_us <= chunk->last_us;
}

const struct row *row_chunk_next(struct row_chunk *chunk)
{
	if (!chunk->rows_left || chunk->failed)
		return NULL;
	chunk->rows_left--;
	chunk->failed = !decode_row(chunk);
	return chunk->failed ? NULL : &chunk->row;
}

bool row_chunk_failed(const struct row_chunk *chunk)
{
	return chunk->failed;
}

bool row_chunk_is_foreign(const struct row_chunk *chunk)
{
	return chunk->foreign;
}

size_t row_chunk_memory_bytes(const struct row_chunk *chunk)
{
	return sizeof(*chunk) + chunk->plain.capacity + chunk->expansion.used_bytes;
}
