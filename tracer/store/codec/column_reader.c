#include "tracer/store/codec/column_reader.h"

#include "tracer/store/codec/declaration.h"
#include "tracer/store/codec/format.h"

#define FIRST_RECORD_CAPACITY 4

/* Of a list, this gives only the state, and the length as a number. */
static ALWAYS_INLINE bool next_scalar(struct column_reader *reader, struct value *value)
{
	uint64_t state, number;

	if (!numbers_next(&reader->states, &state) || state > VALUE_ABSENT)
		return false;
	*value = (struct value){ .state = (enum value_state)state };
	if (!value_present(value))
		return true;
	if (!numbers_next(&reader->numbers, &number))
		return false;
	if (reader->column->type == TYPE_TEXT)
		return dictionary_look_up(&reader->dictionary, number, value);
	value->u = number;
	return reader->column->type != TYPE_BOOL || number <= 1;
}

static void reserve_records(struct column_reader *reader, size_t count, struct chunk_memory *memory)
{
	reader->record_capacity = count;
	reader->items = chunk_memory_alloc(memory, count * reader->column->member_count,
					   sizeof(*reader->items));
}

static bool next_records(struct column_reader *reader, uint64_t count, struct value *list,
			 struct chunk_memory *memory)
{
	size_t width = reader->column->member_count;

	if (count > LIST_MAX_RECORDS || count > memory->records_left)
		return false;
	memory->records_left -= count;
	if (count > reader->record_capacity)
		reserve_records(reader, min_u64(2 * count, LIST_MAX_RECORDS), memory);
	for (size_t record = 0; record < count; record++) {
		for (size_t i = 0; i < width; i++) {
			if (!next_scalar(&reader->members[i], &reader->items[record * width + i]))
				return false;
		}
	}
	list->items = reader->items;
	list->length = (uint32_t)count;
	return true;
}

bool column_reader_next(struct column_reader *reader, struct value *value,
			struct chunk_memory *memory)
{
	return next_scalar(reader, value) &&
	       (!reader->members || next_records(reader, value->u, value, memory));
}

static bool open_column(struct column_reader *reader, const struct column *column,
			struct cursor members, struct cursor data, struct chunk_memory *memory)
{
	reader->column = column;
	if (!numbers_open(&reader->states, &data) ||
	    (column->type == TYPE_TEXT && !dictionary_open(&reader->dictionary, &data, memory)) ||
	    !numbers_open(&reader->numbers, &data))
		return false;
	if (!column->member_count)
		return true;
	reader->members = chunk_memory_alloc(memory, column->member_count, sizeof(*reader));
	reserve_records(reader, FIRST_RECORD_CAPACITY, memory);
	return column_readers_open(reader->members, column->members, column->member_count,
				   ALL_COLUMNS, members, &data, COLUMN_MAX_MEMBERS, memory);
}

bool column_readers_open(struct column_reader *readers, const struct column *known, size_t count,
			 const bool *wanted, struct cursor declarations, struct cursor *data,
			 size_t limit, struct chunk_memory *memory)
{
	for (size_t declared = 0; cursor_left(&declarations); declared++) {
		struct cursor members, section = section_take(data);
		const struct column *column =
			declaration_take_column(&declarations, known, count, &members);
		struct column_reader *reader;

		if (declared == limit || declarations.failed || section.failed)
			return false;
		if (!column || (wanted && !wanted[column - known]))
			continue;
		reader = &readers[column - known];
		/* A reader that is open already means that the column is declared twice. */
		if (reader->column || !open_column(reader, column, members, section, memory))
			return false;
	}
	return !declarations.failed;
}
