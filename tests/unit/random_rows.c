#include "tests/unit/random_rows.h"

static uint64_t mix(uint64_t number)
{
	number = (number ^ number >> 31) * 0xbf58476d1ce4e5b9;
	number = (number ^ number >> 29) * 0x94d049bb133111eb;
	return number ^ number >> 32;
}

static uint64_t random_bits(struct dice *dice)
{
	return mix(++dice->state);
}

uint64_t dice_roll(struct dice *dice, uint64_t sides)
{
	return random_bits(dice) % sides;
}

static uint64_t habit_of(const struct dice *dice, const struct column *column)
{
	uint64_t habit = dice->style;

	for (const char *letter = column->name; *letter; letter++)
		habit = mix(habit + (uint8_t)*letter);
	return habit;
}

/* Each habit is what one of the encodings is for, or is at the edge of one. */
static uint64_t random_number(struct dice *dice, uint64_t habit)
{
	static const uint64_t edges[] = { 0, 1, UINT64_MAX, INT64_MAX, 1ull << 63 };

	switch (habit % 8) {
	case 0:
		return habit;
	case 1:
		return habit + dice->tick;
	case 2:
		return (habit - dice->tick * 3) << (habit >> 58);
	case 3:
		return dice_roll(dice, 100) - 50;
	case 4:
		return mix(dice_roll(dice, habit & 8 ? 5 : 255 + habit % 3));
	case 5:
		return edges[dice_roll(dice, ARRAY_SIZE(edges))];
	case 6:
		return random_bits(dice) << (habit >> 58);
	default:
		return random_bits(dice) >> dice_roll(dice, 64);
	}
}

/* The same number gives the same text, and most texts start alike. */
static struct value text_of(struct dice *dice, uint64_t number)
{
	size_t length = mix(number) % 24;
	char *text = arena_alloc(&dice->arena, length, 1);

	for (size_t i = 0; i < length; i++)
		text[i] = (char)(i < mix(number + 1) % 20 ? i : mix(number + i));
	return value_text(length ? text : NULL, length);
}

static struct value random_list(struct dice *dice, const struct column *column, size_t length)
{
	size_t count = length * column->member_count;
	struct value *items = arena_alloc(&dice->arena, count, sizeof(*items));

	for (size_t i = 0; i < count; i++)
		items[i] = random_value(dice, &column->members[i % column->member_count]);
	return value_list(items, length);
}

struct value random_value(struct dice *dice, const struct column *column)
{
	uint64_t habit = habit_of(dice, column), number = random_number(dice, habit);
	uint64_t state = habit >> 8 & 1	  ? VALUE_KNOWN
			 : habit >> 9 & 1 ? habit >> 10 & 3
					  : dice_roll(dice, 4);
	struct value value = value_uint(column->type == TYPE_BOOL ? number & 1 : number);

	if (column->type == TYPE_TEXT)
		value = text_of(dice, number);
	else if (column->member_count)
		value = random_list(dice, column, number % 5);
	else if (state == VALUE_CUT)
		state = VALUE_KNOWN;
	/* What a value that is not present holds must not matter. */
	value.state = (enum value_state)state;
	return value;
}

struct row random_row(struct dice *dice, uint64_t time_us)
{
	struct row row = { .table = (enum table_id)dice_roll(dice, TABLE_COUNT) };
	bool start_unseen = table_has(row.table, COLUMN_SEEN_AT) && !dice_roll(dice, 10);

	dice->tick++;
	for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
		if (table_has(row.table, id) && id != COLUMN_SERIAL && id != COLUMN_TIME)
			row.values[id] = random_value(dice, &columns[id]);
	}
	row.values[start_unseen ? COLUMN_SEEN_AT : COLUMN_TIME] = value_uint(time_us);
	return row;
}

void assert_same_value(const struct column *column, const struct value *a, const struct value *b)
{
	assert_int_equal(a->state, b->state);
	if (!value_present(a))
		return;
	assert_int_equal(a->length, b->length);
	if (column->type == TYPE_TEXT)
		assert_memory_equal(a->text, b->text, a->length);
	else if (!column->member_count)
		assert_int_equal(a->u, b->u);
	for (size_t i = 0; i < a->length * column->member_count; i++)
		assert_same_value(&column->members[i % column->member_count], &a->items[i],
				  &b->items[i]);
}

void assert_same_row(const struct row *a, const struct row *b)
{
	assert_int_equal(a->table, b->table);
	for (enum column_id id = 0; id < COLUMN_COUNT; id++)
		assert_same_value(&columns[id], &a->values[id], &b->values[id]);
}
