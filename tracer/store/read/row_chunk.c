#include "tracer/store/read/row_chunk.h"

#include "tracer/store/codec/declaration.h"

struct row_chunk {
	size_t references;
	struct buffer plain;
	struct chunk_memory memory;
	struct column_reader readers[COLUMN_COUNT];
	enum column_id ids[COLUMN_COUNT]; /* of the columns to decode; the others stay unknown */
	size_t id_count;
	struct row row;
	uint32_t rows_left;
	uint64_t time_us, last_us; /* the time of the next row must lie between these */
	bool failed, foreign;
};

static bool open_columns(struct row_chunk *chunk, const bool *wanted)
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
				 TABLE_MAX_COLUMNS, &chunk->memory))
		return false;
	for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
		if (chunk->readers[id].column && table_has(chunk->row.table, id))
			chunk->ids[chunk->id_count++] = id;
	}
	return true;
}

struct row_chunk *row_chunk_create(const struct chunk_header *header, struct buffer *plain,
				   const bool *wanted)
{
	struct row_chunk *chunk = NEW(struct row_chunk);

	chunk->references = 1;
	chunk->row.recording = header->recording;
	chunk->plain = *plain;
	*plain = (struct buffer){ 0 };
	chunk->time_us = header->first_us;
	chunk->last_us = header->last_us;
	chunk->memory = (struct chunk_memory){
		.text_bytes_left = CHUNK_MAX_TEXT_BYTES,
		.entries_left = CHUNK_MAX_ENTRIES,
		.records_left = CHUNK_MAX_RECORDS,
	};
	chunk->failed = !open_columns(chunk, wanted);
	chunk->rows_left = chunk->foreign ? 0 : header->rows;
	return chunk;
}

void row_chunk_ref(struct row_chunk *chunk)
{
	chunk->references++;
}

void row_chunk_unref(struct row_chunk *chunk)
{
	if (!chunk || --chunk->references)
		return;
	buffer_release(&chunk->plain);
	arena_release(&chunk->memory.arena);
	free(chunk);
}

bool row_chunk_is_shared(const struct row_chunk *chunk)
{
	return chunk->references > 1;
}

static bool decode_row(struct row_chunk *chunk)
{
	uint64_t earliest_us = chunk->time_us;

	for (size_t i = 0; i < chunk->id_count; i++) {
		enum column_id id = chunk->ids[i];

		if (!column_reader_next(&chunk->readers[id], &chunk->row.values[id],
					&chunk->memory))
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
	return sizeof(*chunk) + chunk->plain.capacity + chunk->memory.used_bytes;
}
