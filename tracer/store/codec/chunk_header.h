/* The label in front of each chunk: all that a reader needs in order to check, place or skip it. */
#pragma once

#include "schema/base/buffer.h"
#include "tracer/store/codec/format.h"
#include "tracer/store/codec/time_range.h"

#define LABEL_BYTES 84	    /* as we write it */
#define LABEL_MAX_BYTES 256 /* later writers may add fields */

struct chunk_header {
	uint16_t version;
	uint16_t kind;
	uint64_t recording; /* random */
	uint32_t part;	    /* which file of the recording, from 0 */
	uint32_t sequence;  /* which chunk of the part, from 0 */
	uint32_t stored_bytes;
	uint32_t plain_bytes;
	uint32_t rows;
	uint32_t stored_checksum;
	uint64_t first_us, last_us; /* of its rows; without rows, when it was written */
	uint64_t lost;		    /* since the part began */
	uint64_t reach_us; /* the latest row_reach_us of its rows; 0 if the label does not say */
};

enum chunk_header_result {
	LABEL_GOOD,
	LABEL_SHORT, /* more bytes could make it a label */
	LABEL_NONE,
	LABEL_BEYOND_LIMITS,
	LABEL_NEWER, /* only `version` means anything */
};

/* FNV-1a. A change to any one byte always changes it. */
uint32_t trace_checksum(const void *bytes, size_t length);
/* Twice as quick as making one to compare. */
bool trace_checksum_is(const void *bytes, size_t length, uint32_t checksum);

void chunk_header_append(struct buffer *out, const struct chunk_header *label);
enum chunk_header_result chunk_header_parse(const void *bytes, size_t length,
					    struct chunk_header *label, size_t *label_bytes);
/* The first offset above zero where a label could start, or else LENGTH. */
size_t chunk_header_search(const void *bytes, size_t length);
/* Whether these bytes start as a label does, or did before one of them was changed. */
bool chunk_header_resembles(const void *bytes, size_t length);

static inline bool chunk_header_has_rows(const struct chunk_header *label)
{
	return label->kind == CHUNK_ROWS || label->kind == CHUNK_LATE_ROWS;
}

/* Whether a row of the chunk may overlap RANGE. */
static inline bool chunk_header_meets(const struct chunk_header *label, struct time_range range)
{
	return time_range_meets(range, label->first_us,
				max_u64(label->last_us, label->reach_us ?: UINT64_MAX));
}
