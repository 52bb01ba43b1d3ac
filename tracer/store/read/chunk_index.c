#include "tracer/store/read/chunk_index.h"

#include <errno.h>
#include <zstd.h>

#include "schema/base/bit_set.h"
#include "tracer/store/codec/metadata_set.h"

#define MAX_METADATA_BYTES (64u << 20) /* over all segments */

struct indexed_segment {
	struct trace_segment segment; /* first, so that a pointer to it can be cast back */
	uint64_t chunks_read;
	struct metadata_set metadata;
};

struct chunk_index {
	struct hash_map by_id; /* by recording and segment */
	struct trace_segment **segments;
	size_t segment_count;
	struct bit_set chunks_read;
	ZSTD_DCtx *decompressor;
	struct buffer stored;
	size_t metadata_bytes;
	struct arena listed_metadata;
};

struct chunk_index *chunk_index_create(struct error *err)
{
	ZSTD_DCtx *decompressor = ZSTD_createDCtx();
	struct chunk_index *index;

	if (!decompressor) {
		error_errno(err, ENOMEM, "cannot start zstd");
		return NULL;
	}
	index = NEW(struct chunk_index);
	index->decompressor = decompressor;
	return index;
}

void chunk_index_destroy(struct chunk_index *index)
{
	if (!index)
		return;
	for (size_t i = 0; i < index->segment_count; i++) {
		struct indexed_segment *indexed = (struct indexed_segment *)index->segments[i];

		metadata_set_release(&indexed->metadata);
		free(indexed);
	}
	free(index->segments);
	hash_map_release(&index->by_id);
	bit_set_release(&index->chunks_read);
	ZSTD_freeDCtx(index->decompressor);
	buffer_release(&index->stored);
	arena_release(&index->listed_metadata);
	free(index);
}

static struct indexed_segment *find_or_add_segment(struct chunk_index *index,
						   const struct chunk *chunk)
{
	const struct chunk_header *header = &chunk->header;
	struct hash_key key = { header->recording, header->segment, 0 };
	struct indexed_segment *indexed = hash_map_get(&index->by_id, key);

	if (indexed)
		return indexed;
	indexed = NEW(struct indexed_segment);
	indexed->segment = (struct trace_segment){
		.file = &chunk->scanner->file,
		.recording = header->recording,
		.number = header->segment,
		.version = header->version,
	};
	hash_map_put(&index->by_id, key, indexed);
	*APPEND(index->segments, index->segment_count) = &indexed->segment;
	return indexed;
}

static struct hash_key identity(const struct chunk *chunk)
{
	return (struct hash_key){ chunk->header.recording, chunk->header.segment,
				  chunk->header.sequence };
}

bool chunk_index_mark_read(struct chunk_index *index, const struct chunk *chunk)
{
	if (!bit_set_add(&index->chunks_read, identity(chunk)))
		return false;
	find_or_add_segment(index, chunk)->chunks_read++;
	return true;
}

/* The header gives the size, so a frame cannot ask for more memory than the format allows. */
static bool decompress(struct chunk_index *index, const struct chunk *chunk, struct buffer *plain)
{
	size_t length = chunk->header.plain_bytes;

	if (!chunk->stored && !chunk_fetch(chunk, &index->stored))
		return false;
	if (ZSTD_decompressDCtx(index->decompressor, buffer_reserve(plain, length), length,
				chunk->stored ?: index->stored.bytes,
				chunk->header.stored_bytes) != length) {
		chunk_mark_corrupt(chunk);
		return false;
	}
	plain->length = length;
	return true;
}

static void take_metadata(struct chunk_index *index, struct indexed_segment *indexed,
			  const struct chunk *chunk)
{
	RELEASED_BY(buffer_release) struct buffer plain = { 0 };
	struct cursor cursor;

	indexed->segment.metadata_dropped |= index->metadata_bytes > MAX_METADATA_BYTES;
	if (indexed->segment.metadata_dropped || !decompress(index, chunk, &plain))
		return;
	cursor = cursor_over(plain.bytes, plain.length);
	/* Rows declare their own columns, so the tables here are only for other readers. */
	if (chunk->header.kind != CHUNK_METADATA)
		section_take(&cursor);
	index->metadata_bytes -= indexed->metadata.total_bytes;
	if (!metadata_set_take(&indexed->metadata, &cursor))
		chunk_mark_corrupt(chunk);
	index->metadata_bytes += indexed->metadata.total_bytes;
}

void chunk_index_enter(struct chunk_index *index, const struct chunk *chunk)
{
	const struct chunk_header *header = &chunk->header;
	struct indexed_segment *indexed = find_or_add_segment(index, chunk);
	struct trace_segment *segment = &indexed->segment;
	bool has_metadata = header->kind == CHUNK_DESCRIPTION || header->kind == CHUNK_METADATA ||
			    header->kind == CHUNK_CLOSING;

	segment->chunks = max_u64(segment->chunks, header->sequence + 1ull);
	if (!header->sequence)
		segment->begun_us = header->first_us;
	segment->lacks_reach |= chunk_header_has_rows(header) && !header->reach_us;
	segment->closed |= header->kind == CHUNK_CLOSING;
	segment->lost = max_u64(segment->lost, header->lost);
	if (header->first_us && (!segment->first_us || header->first_us < segment->first_us))
		segment->first_us = header->first_us;
	segment->last_us = max_u64(segment->last_us, header->last_us);

	if (chunk_header_has_rows(header) || !chunk_index_mark_read(index, chunk))
		return;
	segment->foreign_rows += header->rows;
	if (has_metadata)
		take_metadata(index, indexed, chunk);
}

struct row_chunk *chunk_index_open_rows(struct chunk_index *index, const struct chunk *chunk,
					bool again, const bool *wanted)
{
	RELEASED_BY(buffer_release) struct buffer plain = { 0 };
	struct row_chunk *rows;

	if ((!again && bit_set_has(&index->chunks_read, identity(chunk))) ||
	    !decompress(index, chunk, &plain))
		return NULL;
	rows = row_chunk_create(&chunk->header, &plain, wanted);
	if (chunk_index_mark_read(index, chunk) && row_chunk_is_foreign(rows))
		find_or_add_segment(index, chunk)->segment.foreign_rows += chunk->header.rows;
	return rows;
}

uint64_t chunk_index_segment_last_us(struct chunk_index *index, const struct chunk *chunk)
{
	return find_or_add_segment(index, chunk)->segment.last_us;
}

void chunk_index_summarise(struct chunk_index *index, struct trace_summary *summary)
{
	arena_reset(&index->listed_metadata);
	for (size_t i = 0; i < index->segment_count; i++) {
		struct indexed_segment *indexed = (struct indexed_segment *)index->segments[i];

		indexed->segment.missing_chunks = indexed->segment.chunks - indexed->chunks_read;
		indexed->segment.metadata =
			metadata_set_list(&indexed->metadata, &index->listed_metadata);
		indexed->segment.metadata_count = indexed->metadata.count;
	}
	summary->segments = (const struct trace_segment **)index->segments;
	summary->segment_count = index->segment_count;
}
