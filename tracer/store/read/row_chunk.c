#include "tracer/store/read/row_chunk.h"

#include "tracer/store/codec/declaration.h"

/* What every row needs comes first, in few lines of the CPU's cache. */
struct row_chunk {
	size_t varying_count, list_count;
	struct value *block; /* the varying values of the next rows, row after row */
	size_t next_in_block, block_rows;
	bool broken; /* after the rows of the block */
	uint32_t rows_left;
	uint64_t time_us, last_us; /* the next row lies between these */
	bool failed, foreign;
	struct buffer plain;
	struct expansion expansion;
	enum column_id lists[COLUMN_COUNT];   /* those that vary and have records */
	enum column_id varying[COLUMN_COUNT]; /* the others are in `row` for good */
	struct value *places[COLUMN_COUNT];   /* theirs in `row` */
	struct row row;
	struct column_reader readers[COLUMN_COUNT];
};

static bool open_columns(struct row_chunk *chunk, size_t rows, uint64_t wanted)
{
	struct cursor data = cursor_over(chunk->plain.bytes, chunk->plain.length);
	struct cursor declarations = section_take(&data);

	chunk->row.table = declaration_take_table(&declarations);
	if (declarations.failed)
		return false;
	chunk->foreign = chunk->row.table == TABLE_COUNT;
	if (chunk->foreign)
		return true;
	if (!column_readers_open(chunk->readers, columns, COLUMN_COUNT, wanted, declarations, &data,
				 TABLE_MAX_COLUMNS, &chunk->expansion))
		return false;
	for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
		if (!chunk->readers[id].column || !table_has(chunk->row.table, id))
			continue;
		chunk->row.values[id] = chunk->readers[id].value;
		if (chunk->readers[id].fixed)
			continue;
		chunk->places[chunk->varying_count] = &chunk->row.values[id];
		chunk->varying[chunk->varying_count++] = id;
		if (columns[id].member_count)
			chunk->lists[chunk->list_count++] = id;
	}
	chunk->block = expansion_alloc(&chunk->expansion, min_u64(rows, BLOCK_VALUES),
				       chunk->varying_count * sizeof(struct value));
	return true;
}

struct row_chunk *row_chunk_create(const struct chunk_header *header, struct buffer *plain,
				   uint64_t wanted)
{
	struct row_chunk *chunk = NEW(struct row_chunk);

	chunk->row.recording = header->recording;
	chunk->plain = *plain;
	*plain = (struct buffer){ 0 };
	chunk->time_us = header->first_us;
	chunk->last_us = header->last_us;
	chunk->expansion = (struct expansion){
		.text_bytes_left = CHUNK_MAX_TEXT_BYTES,
		.entries_left = CHUNK_MAX_ENTRIES,
		.records_left = CHUNK_MAX_RECORDS,
	};
	chunk->failed = !open_columns(chunk, header->rows,
				      wanted | 1ull << COLUMN_TIME | 1ull << COLUMN_SEEN_AT);
	chunk->rows_left = chunk->foreign ? 0 : header->rows;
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

static bool decode_block(struct row_chunk *chunk)
{
	size_t wanted = min_u64(chunk->rows_left, BLOCK_VALUES), rows = chunk->broken ? 0 : wanted;

	/* Other files' rows have pushed these out of the cache, so wait for all of them at once. */
	for (size_t i = 0; i < chunk->varying_count; i++)
		fetch_lines(chunk->readers[chunk->varying[i]].numbers.cursor.next, 0, 2);
	for (size_t i = 0; i < chunk->varying_count; i++)
		rows = column_reader_take(&chunk->readers[chunk->varying[i]], chunk->block + i,
					  rows, chunk->varying_count);
	chunk->broken = rows < wanted;
	chunk->next_in_block = 0;
	chunk->block_rows = rows;
	return rows;
}

static bool decode_row(struct row_chunk *chunk)
{
	uint64_t earliest_us = chunk->time_us;
	size_t width = chunk->varying_count;
	const struct value *values;

	if (chunk->next_in_block == chunk->block_rows && !decode_block(chunk))
		return false;
	values = chunk->block + chunk->next_in_block++ * width;
	fetch_lines(values + width, CACHE_LINE_BYTES, 4);
#pragma GCC unroll 4
	for (size_t i = 0; i < width; i++)
		*chunk->places[i] = values[i];
	for (size_t i = 0; i < chunk->list_count; i++) {
		enum column_id id = chunk->lists[i];

		if (!column_reader_fill_list(&chunk->readers[id], &chunk->row.values[id],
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
	chunk->failed = !decode_row(chunk);
	chunk->rows_left--;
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
