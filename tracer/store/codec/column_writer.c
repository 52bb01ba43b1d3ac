#include "tracer/store/codec/column_writer.h"

#include <stdlib.h>

#include "tracer/store/codec/format.h"

/* The most that one encoded value takes: a state and a number, or a reference and two lengths. */
#define VALUE_MAX_BYTES 12

void column_writer_init(struct column_writer *writer, const struct column *column)
{
	*writer = (struct column_writer){ .column = column };
	if (column->member_count)
		writer->members = memory_alloc(column->member_count, sizeof(*writer->members));
	for (size_t i = 0; i < column->member_count; i++)
		column_writer_init(&writer->members[i], &column->members[i]);
}

void column_writer_release(struct column_writer *writer)
{
	for (size_t i = 0; i < writer->column->member_count; i++)
		column_writer_release(&writer->members[i]);
	dictionary_release(&writer->dictionary);
	free(writer->members);
	free(writer->cells);
}

static void add_records(struct column_writer *writer, const struct value *list,
			struct column_cell *cell, struct column_budget *budget)
{
	size_t width = writer->column->member_count;

	cell->number = min_u64(list->length, LIST_MAX_RECORDS);
	cell->first_record = writer->members[0].count;
	if (cell->number < list->length)
		cell->state = VALUE_CUT;
	for (size_t i = 0; i < width; i++) {
		for (size_t record = 0; record < cell->number; record++)
			column_writer_add(&writer->members[i], &list->items[record * width + i],
					  budget);
	}
}

static void add_text(struct column_writer *writer, const struct value *text,
		     struct column_cell *cell, struct column_budget *budget)
{
	uint32_t length = min_u64(text->length, min_u64(TEXT_MAX_BYTES, budget->text_bytes_left));

	if (length < text->length)
		cell->state = VALUE_CUT;
	cell->entry = dictionary_intern(&writer->dictionary, text->text, length);
	budget->text_bytes_left -= length;
	budget->used_bytes += length;
}

void column_writer_add(struct column_writer *writer, const struct value *value,
		       struct column_budget *budget)
{
	struct column_cell *cell;

	if (writer->count == writer->capacity) {
		writer->capacity = max_u64(2 * writer->capacity, 1);
		writer->cells = memory_resize(writer->cells, writer->capacity, sizeof(*cell));
	}
	cell = &writer->cells[writer->count++];
	*cell = (struct column_cell){ .state = value->state };
	writer->has_values |= value->state != VALUE_UNKNOWN;
	budget->used_bytes += VALUE_MAX_BYTES;
	if (!value_present(value))
		return;
	if (writer->members)
		add_records(writer, value, cell, budget);
	else if (writer->column->type == TYPE_TEXT)
		add_text(writer, value, cell, budget);
	else if (writer->column->type == TYPE_BOOL)
		cell->number = value->u ? 1 : 0;
	else
		cell->number = value->u;
}

static bool cell_present(const struct column_cell *cell)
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
		const struct column_cell *cell = &writer->cells[order[i]];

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
	uint64_t *numbers = arena_take(scratch, count * sizeof(*numbers));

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
	dictionary_reset(&writer->dictionary);
	writer->count = 0;
	writer->has_values = false;
}
