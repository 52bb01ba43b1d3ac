/* The header in front of each chunk: all that a reader needs to check, order or skip it. */
#pragma once

#include "schema/base/buffer.h"
#include "tracer/store/codec/format.h"
#include "tracer/store/codec/time_range.h"

#define CHUNK_HEADER_BYTES 84	   /* as we write it */
#define CHUNK_HEADER_MAX_BYTES 256 /* later writers may add fields */

struct chunk_header {
	uint16_t version;
	uint16_t kind;
	uint64_t recording; /* random */
	uint32_t segment;   /* which file of the recording, from 0 */
	uint32_t sequence;  /* which chunk of the segment, from 0 */
	uint32_t stored_bytes;
	uint32_t plain_bytes;
	uint32_t rows;
	uint32_t stored_checksum;
	uint64_t first_us, last_us; /* of its rows; without rows, when it was written */
	uint64_t lost;		    /* hits lost since the segment began */
	uint64_t reach_us;	    /* the latest row_reach_us of its rows; 0 in an old header */
};

enum chunk_header_result {
	CHUNK_HEADER_GOOD,
	CHUNK_HEADER_SHORT, /* it may be a header, but more bytes are needed */
	CHUNK_HEADER_NONE,
	CHUNK_HEADER_BEYOND_LIMITS,
	CHUNK_HEADER_NEWER, /* only `version` means anything */
};

/* FNV-1a. A change to any one byte always changes it. */
uint32_t trace_checksum(const void *bytes, size_t length);

void chunk_header_append(struct buffer *out, const struct chunk_header *header);
enum chunk_header_result chunk_header_parse(const void *bytes, size_t length,
					    struct chunk_header *header, size_t *header_bytes);
/* The first offset above zero where a header could start, or else LENGTH. */
size_t chunk_header_search(const void *bytes, size_t length);
/* Whether these bytes start like a header: with its magic number, or with its signature. */
bool chunk_header_resembles(const void *bytes, size_t length);

static inline bool chunk_header_has_rows(const struct chunk_header *header)
{
	return header->kind == CHUNK_ROWS || header->kind == CHUNK_LATE_ROWS;
}

/* Whether a row of the chunk may overlap RANGE. */
static inline bool chunk_header_meets(const struct chunk_header *header, struct time_range range)
{
	return time_range_meets(range, header->first_us,
				max_u64(header->last_us, header->reach_us ?: UINT64_MAX));
}
