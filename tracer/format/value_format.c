#include "tracer/format/value_format.h"

#include <math.h>
#include <stdlib.h>

#include "schema/base/scoped.h"
#include "tracer/format/escape.h"
#include "tracer/format/field_format.h"

#define YEAR_10000_US 253402300800000000ull
#define SECONDS_PER_DAY 86400

struct date {
	unsigned year, month, day;
};

static inline void format_in_base(struct buffer *out, uint64_t number, unsigned base)
{
	char digits[20];
	size_t first = sizeof(digits);

	do {
		digits[--first] = "0123456789abcdef"[number % base];
		number /= base;
	} while (number);
	buffer_append(out, digits + first, sizeof(digits) - first);
}

void format_uint(struct buffer *out, uint64_t number)
{
	format_in_base(out, number, 10);
}

void format_int(struct buffer *out, int64_t number)
{
	if (number < 0)
		buffer_append_char(out, '-');
	format_uint(out, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void format_hex(struct buffer *out, uint64_t number)
{
	format_in_base(out, number, 16);
}

/*
 * A few multiplications, where gmtime_r takes a lock and heeds the leap seconds of some zones.
 * Years are counted from 1 March of the year 0, which puts each leap day last in its year, its
 * four years (1,461 days) and its four centuries (146,097 days). From March on, every five months
 * have 153 days.
 */
static struct date date_of(unsigned days_since_epoch)
{
	unsigned quarter_days = 4 * (days_since_epoch + 719468) + 3;
	unsigned in_century = quarter_days % 146097 | 3;
	unsigned year = quarter_days / 146097 * 100 + in_century / 1461;
	unsigned fifth_days = 5 * (in_century % 1461 / 4) + 2;
	unsigned months_since_january = fifth_days / 153 + 2;

	return (struct date){ .year = year + months_since_january / 12,
			      .month = months_since_january % 12 + 1,
			      .day = fifth_days % 153 / 5 + 1 };
}

static inline char *put_field(char *next, unsigned number, size_t width, char separator)
{
	for (size_t i = width; i--; number /= 10)
		next[i] = (char)('0' + number % 10);
	next[width] = separator;
	return next + width + 1;
}

static bool append_time(struct buffer *out, uint64_t time_us)
{
	uint64_t seconds = time_us / 1000000;
	unsigned of_day = seconds % SECONDS_PER_DAY;
	struct date date;
	char *next;

	if (time_us >= YEAR_10000_US)
		return false;
	date = date_of(seconds / SECONDS_PER_DAY);
	next = put_field(buffer_reserve(out, TIME_WIDTH), date.year, 4, '-');
	next = put_field(next, date.month, 2, '-');
	next = put_field(next, date.day, 2, 'T');
	next = put_field(next, of_day / 3600, 2, ':');
	next = put_field(next, of_day / 60 % 60, 2, ':');
	next = put_field(next, of_day % 60, 2, '.');
	put_field(next, time_us % 1000000, 6, 'Z');
	out->length += TIME_WIDTH;
	return true;
}

void format_time(struct buffer *out, uint64_t time_us)
{
	if (!append_time(out, time_us))
		buffer_append_string(out, UNKNOWN_MARK);
}

/* 17 digits always read back as the same number, but show 0.1 as 0.10000000000000001. */
static bool append_float(struct buffer *out, double number)
{
	size_t start = out->length;

	if (!isfinite(number))
		return false;
	for (int digits = fpclassify(number) == FP_SUBNORMAL ? 1 : 15; digits <= 17; digits++) {
		out->length = start;
		buffer_printf(out, "%.*g", digits, number);
		if (strtod(buffer_string(out) + start, NULL) == number)
			break;
	}
	return true;
}

bool format_plain(struct buffer *out, enum column_type type, const struct value *value)
{
	if (!value_present(value))
		return false;
	switch (type) {
	case TYPE_UINT:
		format_uint(out, value->u);
		return true;
	case TYPE_INT:
		format_int(out, value->i);
		return true;
	case TYPE_BOOL:
		buffer_append_string(out, value->u ? "true" : "false");
		return true;
	case TYPE_PG:
		format_uint(out, pg_pool(value->u));
		buffer_append_char(out, '.');
		format_hex(out, pg_seed(value->u));
		return true;
	case TYPE_FLOAT:
		return append_float(out, value->f);
	case TYPE_TIME:
		return append_time(out, value->u);
	default:
		return false;
	}
}

static void mark_if_cut(struct buffer *out, const struct value *value)
{
	if (value->state == VALUE_CUT)
		buffer_append_string(out, CUT_MARK);
}

void format_word(struct buffer *out, enum column_type type, const struct value *value)
{
	if (type == TYPE_TEXT && value_present(value)) {
		if (value->length || value->state != VALUE_CUT)
			escape_word(out, value->text, value->length);
		mark_if_cut(out, value);
	} else if (!format_plain(out, type, value)) {
		buffer_append_string(out, UNKNOWN_MARK);
	}
}

void format_text(struct buffer *out, const struct column *column, const struct value *value)
{
	if (column->member_count && value_present(value)) {
		format_json(out, column, value);
		mark_if_cut(out, value);
	} else if (column->type == TYPE_TEXT && value_present(value)) {
		escape_text(out, value->text, value->length);
		mark_if_cut(out, value);
	} else {
		format_word(out, column->type, value);
	}
}

static void json_scalar(struct buffer *out, enum column_type type, const struct value *value)
{
	bool quoted = type == TYPE_TIME || type == TYPE_PG;

	if (quoted)
		buffer_append_char(out, '"');
	if (!format_plain(out, type, value)) {
		out->length -= quoted;
		buffer_append_string(out, "null");
	} else if (quoted) {
		buffer_append_char(out, '"');
	}
}

/* VALUE is text, or a list of bare texts. */
static void json_hex(struct buffer *out, const struct column *column, const struct value *value)
{
	if (!value_present(value)) {
		buffer_append_string(out, "null");
	} else if (column->type == TYPE_TEXT) {
		buffer_append_char(out, '"');
		escape_hex(out, value->text, value->length);
		buffer_append_char(out, '"');
	} else {
		buffer_append_char(out, '[');
		for (size_t i = 0; i < value->length; i++) {
			buffer_append(out, ",", i > 0);
			json_hex(out, column->members, &value->items[i]);
		}
		buffer_append_char(out, ']');
	}
}

static void json_member(struct buffer *out, const char *key, size_t key_length,
			const struct column *column, const struct value *value)
{
	if (value->state == VALUE_ABSENT)
		return;
	if (out->length && out->bytes[out->length - 1] != '{')
		buffer_append_char(out, ',');
	escape_json(out, key, key_length);
	buffer_append_char(out, ':');
	if (format_json(out, column, value))
		return;
	buffer_append_char(out, ',');
	escape_json(out, key, key_length);
	out->length--; /* the closing quote */
	buffer_append_string(out, "_hex\":");
	json_hex(out, column, value);
}

void format_json_member(struct buffer *out, const char *key, const struct column *column,
			const struct value *value)
{
	json_member(out, key, strlen(key), column, value);
}

static void json_map(struct buffer *out, const struct column *column, const struct value *map)
{
	RELEASED_BY(buffer_release) struct buffer key = { 0 };

	buffer_append_char(out, '{');
	for (size_t i = 0; i < map->length; i++) {
		const struct value *name = &map->items[2 * i];

		if (column->members[0].type == TYPE_TEXT && value_present(name)) {
			json_member(out, name->text, name->length, &column->members[1], name + 1);
			continue;
		}
		key.length = 0;
		format_word(&key, column->members[0].type, name);
		json_member(out, key.bytes, key.length, &column->members[1], name + 1);
	}
	buffer_append_char(out, '}');
}

static void json_record(struct buffer *out, const struct column *list, const struct value *record)
{
	buffer_append_char(out, '{');
	for (size_t i = 0; i < list->member_count; i++)
		format_json_member(out, list->members[i].name, &list->members[i], &record[i]);
	buffer_append_char(out, '}');
}

/* A record has keys, and so carries its own `_hex`; only a bare element can lose bytes. */
static bool json_list(struct buffer *out, const struct column *column, const struct value *list)
{
	bool exact = true;

	buffer_append_char(out, '[');
	for (size_t i = 0; i < list->length; i++) {
		const struct value *record = &list->items[i * column->member_count];

		if (i)
			buffer_append_char(out, ',');
		if (column->member_count == 1)
			exact &= format_json(out, column->members, record);
		else
			json_record(out, column, record);
	}
	buffer_append_char(out, ']');
	return exact;
}

bool format_json(struct buffer *out, const struct column *column, const struct value *value)
{
	bool present = value_present(value);

	if (present && column->type == TYPE_TEXT)
		return escape_json(out, value->text, value->length);
	if (present && column->type == TYPE_LIST)
		return json_list(out, column, value);
	if (present && column->type == TYPE_MAP)
		json_map(out, column, value);
	else if (present && column->type == TYPE_FIELDS)
		fields_append_json(out, value);
	else
		json_scalar(out, column->type, value);
	return true;
}
