#include "tracer/format/scalar_format.h"

#include <math.h>
#include <stdlib.h>

#include "tracer/format/escape.h"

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

void format_word(struct buffer *out, enum column_type type, const struct value *value)
{
	if (type == TYPE_TEXT && value_present(value)) {
		if (value->length || value->state != VALUE_CUT)
			escape_word(out, value->text, value->length);
		if (value->state == VALUE_CUT)
			buffer_append_string(out, CUT_MARK);
	} else if (!format_plain(out, type, value)) {
		buffer_append_string(out, UNKNOWN_MARK);
	}
}
