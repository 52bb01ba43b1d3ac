#include "tracer/filter/time_parse.h"

#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "schema/base/clock.h"
#include "schema/base/memory.h"
#include "schema/base/scoped.h"
#include "schema/cli/option_values.h"

#define DIGITS "0123456789"
#define SPACES " \t\r\n"
#define SECONDS_PER_DAY 86400
/* Epoch seconds fit in 11 digits until 5138, so a longer number is probably milliseconds. */
#define MAX_EPOCH_DIGITS 11

/*
 * strptime accepts too much, such as 2025-3-1, so these patterns check the form first. `date -Ins`
 * writes a decimal comma. A date alone takes no UTC offset, as "-09:00" could mean a time of day.
 */
#define FRACTION "([.,][0-9]+)?"
#define BLANKS "[" SPACES "]*"
#define DATE "[0-9]{4}-[0-9]{2}-[0-9]{2}"
#define CLOCK "[0-9]{2}:[0-9]{2}(:[0-9]{2}" FRACTION ")?"
#define OFFSET "[+-]([01][0-9]|2[0-3])(:?[0-5][0-9])?"
#define ZONE BLANKS "(Z|UTC|" OFFSET ")?" BLANKS
#define CLOCK_PATTERN "^" CLOCK ZONE "$"
#define DATE_PATTERN "^" DATE BLANKS "(Z|UTC)?" BLANKS "$"
#define DATE_TIME_PATTERN "^" DATE "[T ]" CLOCK ZONE "$"
#define EPOCH_PATTERN "^@?[0-9]+" FRACTION BLANKS "$"

static bool has_form(const char *text, const char *pattern)
{
	regex_t compiled;
	bool matches;

	if (regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
		return false;
	matches = regexec(&compiled, text, 0, NULL, 0) == 0;
	regfree(&compiled);
	return matches;
}

/* Reads the fraction of a second in TEXT, if there is one. */
static uint64_t fraction_us_of(const char *text)
{
	const char *point = strpbrk(text, ".,"), *digit = point ? point + 1 : "";
	uint64_t fraction_us = 0;

	for (uint64_t unit_us = 100000; unit_us && strspn(digit, DIGITS); unit_us /= 10)
		fraction_us += unit_us * (uint64_t)(*digit++ - '0');
	return strspn(digit, "0") < strspn(digit, DIGITS) ? fraction_us + 1 : fraction_us;
}

/*
 * Reads the date and the clock as if they were UTC. Returns the text after them, or NULL if no such
 * date or clock exists. A leap second counts as the following second.
 */
static const char *read_as_utc(const char *text, bool has_clock, time_t *seconds)
{
	struct tm fields = { 0 };
	const char *rest = strptime(text, "%F", &fields);
	int day = fields.tm_mday, second;

	/* strptime stops inside a number that is out of range: it reads the day 45 as 4. */
	if (rest != text + strlen("2025-03-01"))
		return NULL;
	if (has_clock) {
		const char *clock = rest + 1;
		size_t length = strspn(clock, DIGITS ":");

		rest = strptime(clock, length > strlen("09:41") ? "%T" : "%R", &fields);
		if (rest != clock + length)
			return NULL;
	}
	second = fields.tm_sec;
	fields.tm_sec = 0;
	*seconds = timegm(&fields) + second;
	/* timegm turns 30 February into a day in March. */
	return second <= 60 && fields.tm_mday == day ? rest : NULL;
}

static long local_offset_at(time_t moment)
{
	struct tm fields;

	return localtime_r(&moment, &fields) ? fields.tm_gmtoff : 0;
}

/*
 * mktime would guess at a time that daylight saving skips or repeats. So this tries the offsets of
 * the day before and the day after WALL, which is the local time as read by read_as_utc.
 */
static bool find_local_offset(const char *text, time_t wall, bool has_clock, long *offset_s,
			      struct error *err)
{
	long before, after;
	bool fits_before, fits_after;

	tzset();
	before = local_offset_at(wall - SECONDS_PER_DAY);
	after = local_offset_at(wall + SECONDS_PER_DAY);
	fits_before = local_offset_at(wall - before) == before;
	fits_after = local_offset_at(wall - after) == after;
	*offset_s = fits_after && !fits_before ? after : before;
	/* A date alone means the day's first moment, even if the clocks change at midnight. */
	if (before == after || fits_before != fits_after || !has_clock)
		return true;
	error_set(err, "'%s' %s in the local time zone, because the clocks change then", text,
		  fits_before ? "comes twice" : "does not exist");
	return error_remedy(err, "Add the offset from UTC, such as +02:00, or Z for UTC itself.");
}

static bool refuse(const char *text, const char *reason, struct error *err)
{
	error_set(err, "'%s' %s", text, reason);
	return error_remedy(
		err, "Write it like 09:41 (local time), -5m (before now), '2025-03-01 09:41', "
		     "2025-03-01T09:41:07Z or 1740822067 (seconds since 1970).");
}

static bool parse_epoch(const char *text, uint64_t *time_us, struct error *err)
{
	const char *number = *text == '@' ? text + 1 : text;
	size_t digits = strspn(number, DIGITS);

	if (digits > MAX_EPOCH_DIGITS)
		return refuse(text, "is too large for seconds since 1970", err);
	if (digits == strlen("20250301") && number == text)
		return refuse(text, "looks like a date without its dashes", err);
	*time_us = strtoull(number, NULL, 10) * 1000000 + fraction_us_of(number);
	return true;
}

/* Returns false if REST, the text after a date or a clock, names no zone. */
static bool read_zone(const char *rest, long *offset_s)
{
	const char *offset = strpbrk(rest, "+-");
	struct tm zone = { 0 };

	if (offset)
		strptime(offset, "%z", &zone);
	*offset_s = zone.tm_gmtoff;
	return offset || strpbrk(rest, "ZzUu");
}

static bool parse_date(const char *text, bool has_clock, uint64_t *time_us, struct error *err)
{
	time_t seconds;
	const char *rest = read_as_utc(text, has_clock, &seconds);
	long offset_s;

	if (!rest)
		return error_set(err, "'%s' has a date or time that does not exist", text);
	if (!read_zone(rest, &offset_s) &&
	    !find_local_offset(text, seconds, has_clock, &offset_s, err))
		return false;
	seconds -= offset_s;
	*time_us = seconds < 0 ? 0 : (uint64_t)seconds * 1000000 + fraction_us_of(rest);
	return true;
}

bool time_parse(const char *text, uint64_t *time_us, struct error *err)
{
	text += strspn(text, SPACES);
	if (has_form(text, DATE_TIME_PATTERN))
		return parse_date(text, true, time_us, err);
	if (has_form(text, DATE_PATTERN))
		return parse_date(text, false, time_us, err);
	if (has_form(text, EPOCH_PATTERN))
		return parse_epoch(text, time_us, err);
	return refuse(text, "is not a date and time", err);
}

/* CLOCK is TEXT with two digits for its hour. */
static bool parse_clock(const char *text, const char *clock, struct relative_time *relative,
			struct error *err)
{
	SCOPED_FREE char *dated = memory_printf("1970-01-01 %s", clock);
	time_t seconds;
	const char *rest = read_as_utc(dated, true, &seconds);

	if (!rest)
		return error_set(err, "'%s' is a time of day that does not exist", text);
	relative->kind = TIME_OF_DAY;
	relative->us = (uint64_t)seconds * 1000000 + fraction_us_of(rest);
	relative->is_local = !read_zone(rest, &relative->offset_s);
	return true;
}

bool time_parse_relative(const char *text, struct relative_time *relative, uint64_t *time_us,
			 struct error *err)
{
	SCOPED_FREE char *clock = NULL;
	uint64_t now_us = wall_clock_us();

	text += strspn(text, SPACES);
	*relative = (struct relative_time){ .kind = TIME_ABSOLUTE };
	*time_us = 0;
	snprintf(relative->text, sizeof(relative->text), "%s", text);
	clock = memory_printf("%s%s", strspn(text, DIGITS) == 1 ? "0" : "", text);
	if (has_form(clock, CLOCK_PATTERN))
		return parse_clock(text, clock, relative, err);
	if (text[0] != '-' || !strspn(text + 1, DIGITS))
		return time_parse(text, time_us, err);
	if (!duration_parse(text + 1, 0, &relative->us, err))
		return false;
	relative->kind = TIME_AGO;
	*time_us = now_us - min_u64(now_us, relative->us);
	return true;
}

size_t time_of_day_on(const struct relative_time *clock, int64_t day, uint64_t times_us[2])
{
	time_t wall = day * SECONDS_PER_DAY + (time_t)(clock->us / 1000000);
	long offsets_s[2] = { clock->offset_s, clock->offset_s };
	size_t count = 0;

	if (clock->is_local) {
		tzset();
		offsets_s[0] = local_offset_at(wall - SECONDS_PER_DAY);
		offsets_s[1] = local_offset_at(wall + SECONDS_PER_DAY);
	}
	for (size_t i = 0; i < (offsets_s[0] == offsets_s[1] ? 1u : 2u); i++) {
		time_t moment = wall - offsets_s[i];

		if (moment > 0 && (!clock->is_local || local_offset_at(moment) == offsets_s[i]))
			times_us[count++] = (uint64_t)moment * 1000000 + clock->us % 1000000;
	}
	return count;
}
