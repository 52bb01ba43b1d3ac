/* The rows of one chunk, decoded one at a time. Nothing in the chunk is trusted. */
#pragma once

#include "schema/base/scoped.h"
#include "schema/row/row.h"
#include "tracer/store/codec/chunk_header.h"
#include "tracer/store/codec/column_reader.h"

struct row_chunk;

/*
 * Takes over PLAIN, the decompressed payload. A column is decoded if WANTED[id] is set, and is
 * otherwise unknown. WANTED must include `time` and `seen_at`, or be ALL_COLUMNS.
 */
struct row_chunk *row_chunk_create(const struct chunk_header *header, struct buffer *plain,
				   const bool *wanted);
/* A chunk starts with one reference, and is freed with its last. The count is not atomic. */
void row_chunk_ref(struct row_chunk *chunk);
void row_chunk_unref(struct row_chunk *chunk);
DEFINE_SCOPED(row_chunk, row_chunk_unref)
/* Whether it has more than one reference. */
bool row_chunk_is_shared(const struct row_chunk *chunk);

/*
 * The next row in order of time, or NULL if there is none. The row and its lists are valid until
 * the next call, and its texts as long as the chunk.
 */
const struct row *row_chunk_next(struct row_chunk *chunk);
/* Whether the rows ended early because the chunk is malformed or beyond a limit. */
bool row_chunk_failed(const struct row_chunk *chunk);
/* Whether it yields no rows because its table is from a later release. */
bool row_chunk_is_foreign(const struct row_chunk *chunk);
size_t row_chunk_memory_bytes(const struct row_chunk *chunk);
