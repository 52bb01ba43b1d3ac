#include "tracer/store/column_reader.h"

#include "tracer/store/declaration.h"
#include "tracer/store/format.h"

static bool is_present(uint64_t state)
{
	return state - VALUE_KNOWN <= VALUE_CUT - VALUE_KNOWN;
}

/* Takes up to COUNT numbers of present values, and returns how many of them are good. */
static size_t take_numbers(struct column_reader *reader, uint64_t *numbers, size_t count)
{
	size_t good = 0;

	count = numbers_take(&reader->numbers, numbers, count);
	if (reader->column->type == TYPE_TEXT)
		return dictionary_resolve(&reader->dictionary, numbers, count);
	if (reader->column->type != TYPE_BOOL)
		return count;
	while (good < count && numbers[good] <= 1)
		good++;
	return good;
}

static size_t decode_mixed(struct column_reader *reader, struct value_block *block, size_t count)
{
	uint64_t states[BLOCK_VALUES], numbers[BLOCK_VALUES + 1];
	size_t wanted = 0, found, used = 0;

	count = numbers_take(&reader->states, states, count);
	for (size_t i = 0; i < count; i++)
		wanted += is_present(states[i]);
	found = take_numbers(reader, numbers, wanted);
	numbers[found] = 0;
	for (size_t i = 0; i < count; i++) {
		block->numbers[i] = numbers[used] & (0 - (uint64_t)is_present(states[i]));
		block->states[i] = (uint8_t)states[i];
		used += is_present(states[i]);
		if (states[i] > VALUE_ABSENT || used > found)
			return i;
	}
	return count;
}

static bool is_all_known(const struct column_reader *reader)
{
	return reader->states.encoding == NUMBERS_CONSTANT && reader->states.base == VALUE_KNOWN;
}

/* A series does not hold its length, so the end of one is a fault only if a value is wanted there.
 */
bool column_reader_refill(struct column_reader *reader)
{
	size_t count = 0;

	if (!reader->broken)
		count = is_all_known(reader)
				? take_numbers(reader, reader->block->numbers, BLOCK_VALUES)
				: decode_mixed(reader, reader->block, BLOCK_VALUES);
	reader->broken = count < BLOCK_VALUES;
	reader->next = 0;
	reader->end = (uint32_t)count;
	return count;
}

static inline struct value scalar_at(const struct column_reader *reader,
				     const struct value_block *block, size_t index)
{
	struct value value = { .u = block->numbers[index] };

	if (reader->dictionary.entries && is_present(block->states[index]))
		value = reader->dictionary.entries[value.u];
	value.state = (enum value_state)block->states[index];
	return value;
}

/* The members that do not vary are set once, when the records get their room. */
static void make_room(struct column_reader *reader, size_t length, struct expansion *expansion)
{
	size_t member_count = reader->column->member_count;

	reader->record_capacity = 2 * length;
	reader->items = expansion_alloc(expansion, 2 * length * member_count, sizeof(struct value));
	for (size_t i = 0; i < 2 * length * member_count; i++)
		reader->items[i] = reader->members[i % member_count].value;
}

static inline bool fill_member(struct column_reader *member, struct value *item, size_t length,
			       size_t stride)
{
	while (length) {
		const struct value *entries = member->dictionary.entries;
		size_t next, end;

		if (member->next == member->end && !column_reader_refill(member))
			return false;
		next = member->next;
		end = member->next = (uint32_t)min_u64(member->end, next + length);
		length -= end - next;
		if (member->shape == SHAPE_NUMBERS) {
			for (const uint64_t *numbers = member->block->numbers; next < end;
			     item += stride)
				item->u = numbers[next++];
		} else if (member->shape == SHAPE_TEXTS) {
			for (const uint64_t *numbers = member->block->numbers; next < end;
			     item += stride)
				*item = entries[numbers[next++]];
		} else {
			for (; next < end; item += stride)
				*item = scalar_at(member, member->block, next++);
		}
	}
	return true;
}

bool column_reader_next_other(struct column_reader *reader, struct value *value,
			      struct expansion *expansion)
{
	uint64_t length;

	*value = scalar_at(reader, reader->block, reader->next++);
	length = value->u;
	if (!reader->members || !length)
		return true;
	if (length > min_u64(LIST_MAX_RECORDS, expansion->records_left))
		return false;
	expansion->records_left -= length;
	if (length > reader->record_capacity)
		make_room(reader, length, expansion);
	value->items = reader->items;
	value->length = (uint32_t)length;
	for (uint64_t left = reader->varying_members; left; left &= left - 1) {
		size_t i = (size_t)__builtin_ctzll(left);

		if (!fill_member(&reader->members[i], reader->items + i, length,
				 reader->column->member_count))
			return false;
	}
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
	return reader->numbers.encoding == NUMBERS_CONSTANT &&
	       (!reader->members || !reader->numbers.base) &&
	       (reader->column->type != TYPE_TEXT || reader->numbers.base != 0);
}

static bool decode_fixed(struct column_reader *reader)
{
	struct value_block block;

	if (!decode_mixed(reader, &block, 1))
		return false;
	reader->value = scalar_at(reader, &block, 0);
	return true;
}

static void prepare_block(struct column_reader *reader, struct expansion *expansion)
{
	reader->block = expansion_alloc(expansion, 1, sizeof(*reader->block));
	memset(reader->block->states, VALUE_KNOWN, sizeof(reader->block->states));
	reader->value.state = VALUE_KNOWN;
	reader->shape = !is_all_known(reader) || reader->members ? SHAPE_OTHER
			: reader->column->type == TYPE_TEXT	 ? SHAPE_TEXTS
								 : SHAPE_NUMBERS;
	for (size_t i = 0; reader->members && i < reader->column->member_count; i++)
		reader->varying_members |= (uint64_t)(reader->members[i].block != NULL) << i;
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
	if (reader->fixed)
		return decode_fixed(reader);
	prepare_block(reader, expansion);
	return true;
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
