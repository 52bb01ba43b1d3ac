#include "tracer/store/codec/column_reader.h"

#include "tracer/store/codec/declaration.h"
#include "tracer/store/codec/format.h"

/* Of a list: enough to spread the cost of a call over, and few enough to stay in the cache. */
#define BLOCKS_AHEAD 8
/* Room for those that are left when more are needed, so that whole blocks can follow them. */
#define SPARE_RECORDS 16

static bool is_present(uint64_t state)
{
	return state - VALUE_KNOWN <= VALUE_CUT - VALUE_KNOWN;
}

/* Decodes up to COUNT values that are present, as known ones. Returns how many are good. */
static size_t take_known(struct column_reader *reader, struct value *values, size_t count,
			 size_t stride)
{
	uint64_t numbers[BLOCK_VALUES + NUMBERS_SLACK];

	if (byte_codes_cover(&reader->codes, &reader->numbers))
		return byte_codes_take(&reader->codes, &reader->numbers, values, count, stride);
	count = numbers_take(&reader->numbers, numbers, count);
	if (reader->column->type == TYPE_TEXT)
		return dictionary_resolve(&reader->dictionary, numbers, count, values, stride);
	for (size_t i = 0; reader->column->type == TYPE_BOOL && i < count; i++)
		count = numbers[i] > 1 ? i : count;
#pragma GCC unroll 8
	for (size_t i = 0; i < count; i++)
		values[i * stride] = value_uint(numbers[i]);
	return count;
}

/* How many of the STATES come before one that is invalid, or that needs more than FOUND values. */
static size_t count_good(const uint64_t *states, size_t count, size_t found)
{
	size_t good = 0;

	for (; good < count && states[good] <= VALUE_ABSENT; good++) {
		if (is_present(states[good]) && !found--)
			break;
	}
	return good;
}

size_t column_reader_take(struct column_reader *reader, struct value *values, size_t count,
			  size_t stride)
{
	struct value present[1 + BLOCK_VALUES];
	uint64_t states[BLOCK_VALUES + NUMBERS_SLACK], bits = 0;
	uint8_t places[BLOCK_VALUES];
	size_t wanted = 0, found;

	if (reader->states.encoding == NUMBERS_CONSTANT && reader->states.base == VALUE_KNOWN)
		return take_known(reader, values, count, stride);
	count = numbers_take(&reader->states, states, count);
	/* Which values are present is too random for a branch. */
#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++) {
		size_t has_value = is_present(states[i]);

		bits |= states[i];
		wanted += has_value;
		places[i] = wanted & -has_value;
	}
	present[0] = UNKNOWN_VALUE;
	found = take_known(reader, present + 1, wanted, 1);
	if (bits > VALUE_ABSENT || found < wanted)
		count = count_good(states, count, found);
#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++) {
		values[i * stride] = present[places[i]];
		values[i * stride].state = (enum value_state)states[i];
	}
	return count;
}

/* The members that do not vary are set once, when the records get their room. */
static void make_room(struct column_reader *reader, size_t records, struct expansion *expansion)
{
	size_t width = reader->column->member_count;

	reader->record_capacity = records;
	reader->items = expansion_take(expansion, records * width * sizeof(struct value));
	for (struct value *item = reader->items; records--;) {
		for (size_t i = 0; i < width; i++)
			*item++ = reader->members[i].value;
	}
}

/* Returns how many of the COUNT records at ITEMS are good. */
static size_t take_records(struct column_reader *reader, struct value *items, size_t count)
{
	size_t width = reader->column->member_count;

	for (size_t i = 0; i < width; i++) {
		if (reader->members[i].column && !reader->members[i].fixed)
			count = column_reader_take(&reader->members[i], items + i, count, width);
	}
	return count;
}

/* A series does not hold its length, so the end of one is a fault only if a value is wanted there.
 */
bool column_reader_decode_records(struct column_reader *reader, uint64_t wanted,
				  struct expansion *expansion)
{
	size_t width = reader->column->member_count;
	const struct value *left = reader->items + reader->next_record * width;

	if (wanted > LIST_MAX_RECORDS)
		return false;
	if (wanted > reader->record_capacity)
		make_room(reader, min_u64(2 * wanted, LIST_MAX_RECORDS), expansion);
	for (size_t i = 0; i < width; i++)
		fetch_lines(reader->members[i].numbers.cursor.next, 0, 4);
	reader->record_count -= reader->next_record;
	reader->next_record = 0;
	memmove(reader->items, left, reader->record_count * width * sizeof(*left));
	while (!reader->exhausted &&
	       (reader->record_count < wanted ||
		reader->record_count + BLOCK_VALUES <= reader->record_capacity)) {
		size_t room = min_u64(reader->record_capacity - reader->record_count, BLOCK_VALUES);
		size_t count =
			take_records(reader, reader->items + reader->record_count * width, room);

		reader->record_count += count;
		reader->exhausted = count < room;
	}
	return wanted <= reader->record_count;
}

/* Most columns of most chunks hold one value, which then is decoded only once. */
static bool is_fixed(const struct column_reader *reader)
{
	uint64_t state = reader->states.base;

	if (reader->states.encoding != NUMBERS_CONSTANT)
		return false;
	if (state == VALUE_UNKNOWN || state == VALUE_ABSENT)
		return true;
	return reader->numbers.encoding == NUMBERS_CONSTANT &&
	       (!reader->members || !reader->numbers.base) &&
	       (reader->column->type != TYPE_TEXT || reader->numbers.base != 0);
}

static bool open_column(struct column_reader *reader, const struct column *column,
			struct cursor members, struct cursor data, struct expansion *expansion)
{
	reader->column = column;
	if (!numbers_open(&reader->states, &data) ||
	    (column->type == TYPE_TEXT &&
	     !dictionary_open(&reader->dictionary, &data, expansion)) ||
	    !numbers_open(&reader->numbers, &data))
		return false;
	if (column->member_count) {
		reader->members = expansion_alloc(expansion, column->member_count, sizeof(*reader));
		if (!column_readers_open(reader->members, column->members, column->member_count,
					 ALL_COLUMNS, members, &data, COLUMN_MAX_MEMBERS,
					 expansion))
			return false;
	}
	reader->fixed = is_fixed(reader);
	if (reader->fixed)
		return column_reader_take(reader, &reader->value, 1, 1);
	reader->codes =
		byte_codes_of(&reader->numbers, column->type, &reader->dictionary, expansion);
	if (column->member_count)
		make_room(reader,
			  BLOCKS_AHEAD / column->member_count * BLOCK_VALUES + SPARE_RECORDS,
			  expansion);
	return true;
}

bool column_readers_open(struct column_reader *readers, const struct column *known, size_t count,
			 uint64_t wanted, struct cursor declarations, struct cursor *data,
			 size_t limit, struct expansion *expansion)
{
	for (size_t declared = 0; cursor_left(&declarations); declared++) {
		struct cursor members, section = section_take(data);
		const struct column *column =
			declaration_take_column(&declarations, known, count, &members);

		if (declared == limit || declarations.failed || section.failed)
			return false;
		if (column && (wanted >> (column - known) & 1) &&
		    (readers[column - known].column ||
		     !open_column(&readers[column - known], column, members, section, expansion)))
			return false;
	}
	return !declarations.failed;
}
