#include "tracer/store/column_reader.h"

#include "tracer/store/declaration.h"
#include "tracer/store/format.h"

static bool next_list(struct column_reader *reader, uint64_t length, struct value *value,
		      struct expansion *expansion)
{
	size_t member_count = reader->column->member_count;
	struct value *item;

	if (length > min_u64(LIST_MAX_RECORDS, expansion->records_left))
		return false;
	expansion->records_left -= length;
	if (length * member_count > reader->item_capacity) {
		reader->item_capacity = 2 * length * member_count;
		reader->items = expansion_alloc(expansion, reader->item_capacity, sizeof(*item));
	}
	*value = value_list(reader->items, length);
	item = reader->items;
	for (size_t record = 0; record < length; record++) {
		for (size_t i = 0; i < member_count; i++, item++) {
			struct column_reader *member = &reader->members[i];

			if (member->fixed)
				*item = member->value;
			else if (member->column && !column_reader_next(member, item, expansion))
				return false;
		}
	}
	return true;
}

bool column_reader_next(struct column_reader *reader, struct value *value,
			struct expansion *expansion)
{
	uint64_t state = numbers_next(&reader->states), number;
	enum column_type type = reader->column->type;

	if (state > VALUE_ABSENT || reader->states.cursor.failed)
		return false;
	if (state != VALUE_KNOWN && state != VALUE_CUT) {
		*value = (struct value){ .state = (enum value_state)state };
		return true;
	}
	number = numbers_next(&reader->numbers);
	if (reader->numbers.cursor.failed || (type == TYPE_BOOL && number > 1))
		return false;
	if (type == TYPE_TEXT) {
		const struct value *entry = dictionary_look_up(&reader->dictionary, number);

		if (!entry)
			return false;
		*value = *entry;
	} else if (!reader->members) {
		*value = value_uint(number);
	} else if (!next_list(reader, number, value, expansion)) {
		return false;
	}
	value->state = (enum value_state)state;
	return true;
}

/* Most columns of most chunks hold one value, which then is decoded only once. */
static bool is_fixed(const struct column_reader *reader)
{
	uint64_t state = reader->states.base;

	if (reader->states.encoding != NUMBERS_CONSTANT)
		return false;
	if (state == VALUE_UNKNOWN || state == VALUE_ABSENT)
		return true;
	return reader->numbers.encoding == NUMBERS_CONSTANT && !reader->members &&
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
					 members, &data, COLUMN_MAX_MEMBERS, expansion))
			return false;
	}
	reader->fixed = is_fixed(reader);
	return !reader->fixed || column_reader_next(reader, &reader->value, expansion);
}

bool column_readers_open(struct column_reader *readers, const struct column *known, size_t count,
			 struct cursor declarations, struct cursor *data, size_t limit,
			 struct expansion *expansion)
{
	for (size_t declared = 0; cursor_left(&declarations); declared++) {
		struct cursor members, section = section_take(data);
		const struct column *column =
			declaration_take_column(&declarations, known, count, &members);

		if (declared == limit || declarations.failed || section.failed)
			return false;
		if (column &&
		    (readers[column - known].column ||
		     !open_column(&readers[column - known], column, members, section, expansion)))
			return false;
	}
	return !declarations.failed;
}
