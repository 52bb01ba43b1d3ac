#include "tracer/store/codec/column_writer.h"

#include <stdlib.h>

#include "tracer/store/codec/format.h"

#define VALUE_MAX_BYTES 12 /* its state and its number, or its reference and two lengths */

void column_writer_init(struct column_writer *writer, const struct column *column)
{
	*writer = (struct column_writer){ .column = column, .type = column->type };
	if (column->type == TYPE_TEXT)
		writer->dictionary = NEW(struct dictionary_writer);
	if (column->member_count)
		writer->members = memory_alloc(column->member_count, sizeof(*writer->members));
	for (size_t i = 0; i < column->member_count; i++)
		column_writer_init(&writer->members[i], &column->members[i]);
}

void column_writer_release(struct column_writer *writer)
{
	for (size_t i = 0; i < writer->column->member_count; i++)
		column_writer_release(&writer->members[i]);
	if (writer->dictionary)
		dictionary_release(writer->dictionary);
	free(writer->dictionary);
	free(writer->members);
	free(writer->cells);
}

static void make_room(struct column_writer *writer)
{
	if (writer->count >= writer->capacity) {
		writer->capacity = 2 * writer->count;
		writer->cells = memory_resize(writer->cells, writer->capacity, sizeof(struct cell));
	}
	for (size_t i = 0; !writer->varies && i < writer->count; i++)
		writer->cells[i] = writer->first;
	writer->varies = true;
}

static ALWAYS_INLINE void add_cell(struct column_writer *writer, struct cell cell)
{
	if (writer->varies) {
		if (writer->count == writer->capacity)
			make_room(writer);
		writer->cells[writer->count] = cell;
	} else if (!writer->count) {
		writer->first = cell;
	} else if (cell.number != writer->first.number || cell.state != writer->first.state ||
		   cell.first_record) {
		make_room(writer);
		writer->cells[writer->count] = cell;
	}
	writer->count++;
}

static ALWAYS_INLINE void add_scalar(struct column_writer *writer, const struct value *value,
				     struct column_budget *budget)
{
	struct cell cell = { .state = value->state };

	if (value_present(value) && writer->type == TYPE_TEXT) {
		uint32_t length =
			min_u64(value->length, min_u64(TEXT_MAX_BYTES, budget->text_bytes_left));

		if (length < value->length)
			cell.state = VALUE_CUT;
		cell.entry = !writer->varies && dictionary_entry_is(writer->first.entry,
								    value->text, length)
				     ? writer->first.entry
				     : dictionary_intern(writer->dictionary, value->text, length);
		budget->text_bytes_left -= length;
		budget->used_bytes += length;
	} else if (value_present(value)) {
		cell.number = writer->type == TYPE_BOOL ? value->u != 0 : value->u;
	}
	add_cell(writer, cell);
}

static void add_list(struct column_writer *writer, const struct value *value,
		     struct column_budget *budget)
{
	size_t width = writer->column->member_count;
	struct cell cell = { .state = value->state };

	if (value_present(value) && value->length) {
		cell.number = min_u64(value->length, LIST_MAX_RECORDS);
		cell.first_record = writer->members[0].count;
		if (cell.number < value->length)
			cell.state = VALUE_CUT;
	}
	for (size_t i = 0; i < width; i++) {
		for (size_t record = 0; record < cell.number; record++)
			add_scalar(&writer->members[i], &value->items[record * width + i], budget);
	}
	budget->used_bytes += VALUE_MAX_BYTES * width * cell.number;
	add_cell(writer, cell);
}

void column_writers_add(struct column_writer *writers, const struct value *values,
			const uint8_t *places, size_t count, struct column_budget *budget)
{
	budget->used_bytes += VALUE_MAX_BYTES * count;
	for (size_t i = 0; i < count; i++) {
		if (writers[i].members)
			add_list(&writers[i], &values[places[i]], budget);
		else
			add_scalar(&writers[i], &values[places[i]], budget);
	}
}

bool column_writer_has_stated(const struct column_writer *writer)
{
	return writer->varies || writer->first.state != VALUE_UNKNOWN;
}

static bool cell_present(const struct cell *cell)
{
	return cell->state == VALUE_KNOWN || cell->state == VALUE_CUT;
}

static void append_texts(const struct column_writer *writer, const uint32_t *order, size_t count,
			 struct payload *payload, struct arena *scratch)
{
	struct dictionary_entry **entries = arena_take(scratch, count * sizeof(*entries));
	size_t present = 0;

	for (size_t i = 0; i < count; i++) {
		if (cell_present(&writer->cells[order[i]]))
			entries[present++] = writer->cells[order[i]].entry;
	}
	dictionary_append(payload, entries, present, scratch);
}

static void append_members(const struct column_writer *writer, const uint32_t *order, size_t count,
			   struct payload *payload, struct arena *scratch)
{
	uint32_t *records = arena_alloc(scratch, writer->members[0].count, sizeof(*records));
	size_t record_count = 0;

	for (size_t i = 0; i < count; i++) {
		const struct cell *cell = &writer->cells[order[i]];

		for (uint32_t record = 0; record < cell->number; record++)
			records[record_count++] = cell->first_record + record;
	}
	for (size_t i = 0; i < writer->column->member_count; i++)
		column_writer_append(&writer->members[i], records, record_count, payload, scratch);
}

void column_writer_append(const struct column_writer *writer, const uint32_t *order, size_t count,
			  struct payload *payload, struct arena *scratch)
{
	size_t start = payload->plain.length, present = 0;
	static const uint32_t only_first = 0;
	struct column_writer alike;
	uint64_t *numbers;

	/* A series of one number is the same whatever its length. */
	if (!writer->varies) {
		alike = *writer;
		alike.cells = &alike.first;
		writer = &alike;
		order = &only_first;
		count = min_u64(count, 1);
	}
	numbers = arena_take(scratch, count * sizeof(*numbers));
	for (size_t i = 0; i < count; i++)
		numbers[i] = writer->cells[order[i]].state;
	numbers_append(payload, numbers, count);
	if (writer->column->type == TYPE_TEXT) {
		append_texts(writer, order, count, payload, scratch);
	} else {
		for (size_t i = 0; i < count; i++) {
			if (cell_present(&writer->cells[order[i]]))
				numbers[present++] = writer->cells[order[i]].number;
		}
		numbers_append(payload, numbers, present);
	}
	if (writer->members)
		append_members(writer, order, count, payload, scratch);
	payload_end_section(payload, start);
}

void column_writer_reset(struct column_writer *writer)
{
	for (size_t i = 0; i < writer->column->member_count; i++)
		column_writer_reset(&writer->members[i]);
	if (writer->dictionary)
		dictionary_reset(writer->dictionary);
	writer->first = (struct cell){ 0 };
	writer->count = 0;
	writer->varies = false;
}
