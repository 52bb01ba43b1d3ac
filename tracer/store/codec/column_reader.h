/* Decodes one column of a chunk, a block of values at a time. All its memory is the expansion's. */
#pragma once

#include "schema/base/fetch.h"
#include "schema/row/row.h"
#include "tracer/store/codec/byte_codes.h"

#define BLOCK_VALUES 64
#define ALL_COLUMNS UINT64_MAX

struct column_reader {
	const struct column *column; /* NULL if the chunk lacks it: every value is unknown */
	bool fixed;		     /* every value is `value` */
	struct value value;
	struct numbers_reader states, numbers;
	struct dictionary_reader dictionary;
	struct byte_codes codes; /* of `numbers` */
	/* Of a list */
	struct column_reader *members;
	struct value *items; /* records that have been decoded ahead */
	size_t next_record, record_count, record_capacity;
	bool exhausted; /* there are no records after those */
};

/*
 * Pairs the DECLARATIONS with the sections of DATA, and opens READERS[i] for each one that is
 * KNOWN[i]. Others are skipped, and more than LIMIT of them are refused. READERS start zeroed.
 * WANTED has the bit 1 << i of each that is to be opened.
 */
bool column_readers_open(struct column_reader *readers, const struct column *known, size_t count,
			 uint64_t wanted, struct cursor declarations, struct cursor *data,
			 size_t limit, struct expansion *expansion);

/*
 * Decodes the next COUNT values, at most BLOCK_VALUES, into every STRIDE-th of VALUES. Returns how
 * many of them are good; there are none after those. A list comes without its records.
 */
size_t column_reader_take(struct column_reader *reader, struct value *values, size_t count,
			  size_t stride);

/* For column_reader_fill_list. */
bool column_reader_decode_records(struct column_reader *reader, uint64_t wanted,
				  struct expansion *expansion);

/*
 * Gives its records to each LIST that was taken, in turn. They are valid until the next call.
 * Returns false if the column is malformed.
 */
static inline bool column_reader_fill_list(struct column_reader *reader, struct value *list,
					   struct expansion *expansion)
{
	uint64_t length = list->u;

	if (length > reader->record_count - reader->next_record &&
	    !column_reader_decode_records(reader, length, expansion))
		return false;
	if (length > expansion->records_left)
		return false;
	expansion->records_left -= length;
	list->items = reader->items + reader->next_record * reader->column->member_count;
	list->length = (uint32_t)length;
	fetch_lines(list->items, 0, 4);
	reader->next_record += length;
	return true;
}
