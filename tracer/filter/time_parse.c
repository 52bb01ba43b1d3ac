#include "tracer/filter/time_parse.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#define DIGITS "0123456789"
#define SPACES " \t\r\n"
#define SECONDS_PER_DAY 86400
/* Seconds until the year 5138. Milliseconds have had more digits since 1973. */
#define MAX_EPOCH_DIGITS 11

/* A time as it was written, not yet checked against the calendar. */
struct written_time {
	struct tm fields;
	uint64_t fraction_us;
	bool has_clock;
	bool has_zone;
	long offset_s; /* east of UTC */
};

static bool take_one_of(const char **next, const char *characters)
{
	if (!**next || !strchr(characters, **next))
		return false;
	(*next)++;
	return true;
}

static bool take_number(const char **next, size_t digits, int *number)
{
	if (strspn(*next, DIGITS) < digits)
		return false;
	for (*number = 0; digits--; (*next)++)
		*number = 10 * *number + (**next - '0');
	return true;
}

/* `date -Ins` writes a comma. */
static bool take_fraction(const char **next, uint64_t *fraction_us)
{
	if (!take_one_of(next, ".,"))
		return true;
	if (!isdigit((uint8_t)(*next)[0]))
		return false;
	for (unsigned unit_us = 100000; unit_us && isdigit((uint8_t)(*next)[0]); unit_us /= 10)
		*fraction_us += unit_us * (uint64_t)(*(*next)++ - '0');
	*fraction_us += strspn(*next, "0") < strspn(*next, DIGITS);
	*next += strspn(*next, DIGITS);
	return true;
}

static bool take_date(const char **next, struct tm *fields)
{
	if (!take_number(next, 4, &fields->tm_year) || !take_one_of(next, "-") ||
	    !take_number(next, 2, &fields->tm_mon) || !take_one_of(next, "-") ||
	    !take_number(next, 2, &fields->tm_mday))
		return false;
	fields->tm_year -= 1900;
	fields->tm_mon--;
	return true;
}

static bool take_clock(const char **next, struct written_time *time)
{
	if (!take_number(next, 2, &time->fields.tm_hour) || !take_one_of(next, ":") ||
	    !take_number(next, 2, &time->fields.tm_min))
		return false;
	return !take_one_of(next, ":") || (take_number(next, 2, &time->fields.tm_sec) &&
					   take_fraction(next, &time->fraction_us));
}

static bool take_zone(const char **next, struct written_time *time)
{
	long sign = **next == '-' ? -1 : 1;
	int hours, minutes = 0;

	if (!strncasecmp(*next, "UTC", 3)) {
		*next += 3;
		return true;
	}
	if (take_one_of(next, "Zz"))
		return true;
	if (!take_one_of(next, "+-") || !take_number(next, 2, &hours))
		return false;
	if ((take_one_of(next, ":") || isdigit((uint8_t)(*next)[0])) &&
	    !take_number(next, 2, &minutes))
		return false;
	time->offset_s = sign * (hours * 3600 + minutes * 60);
	return hours < 24 && minutes < 60;
}

static bool is_blank(const char *text)
{
	return !text[strspn(text, SPACES)];
}

static bool read_written_time(const char *next, struct written_time *time)
{
	if (!take_date(&next, &time->fields))
		return false;
	time->has_clock = strspn(next, "Tt ") == 1 && isdigit((uint8_t)next[1]);
	next += time->has_clock;
	if (time->has_clock && !take_clock(&next, time))
		return false;
	next += strspn(next, SPACES);
	/* After a date alone, "-09:00" is as likely a clock as an offset. */
	time->has_zone = *next && (time->has_clock || isalpha((uint8_t)*next));
	return (!time->has_zone || take_zone(&next, time)) && is_blank(next);
}

/* The seconds since the epoch that FIELDS would be in UTC. A leap second is the next one. */
static bool wall_seconds(const struct tm *fields, time_t *seconds)
{
	struct tm normal = *fields;

	normal.tm_sec = 0;
	*seconds = timegm(&normal) + fields->tm_sec;
	return fields->tm_sec <= 60 && normal.tm_min == fields->tm_min &&
	       normal.tm_hour == fields->tm_hour && normal.tm_mday == fields->tm_mday &&
	       normal.tm_mon == fields->tm_mon;
}

static long local_offset_at(time_t moment)
{
	struct tm fields;

	return localtime_r(&moment, &fields) ? fields.tm_gmtoff : 0;
}

/* mktime would guess. Any change of the clocks near WALL lies between these two offsets. */
static bool find_local_offset(const char *text, time_t wall, struct written_time *time,
			      struct error *err)
{
	long before, after;
	bool fits_before, fits_after;

	tzset();
	before = local_offset_at(wall - SECONDS_PER_DAY);
	after = local_offset_at(wall + SECONDS_PER_DAY);
	fits_before = local_offset_at(wall - before) == before;
	fits_after = local_offset_at(wall - after) == after;
	time->offset_s = fits_after && !fits_before ? after : before;
	/* A day has a first moment even where the clocks change at midnight. */
	if (before == after || fits_before != fits_after || !time->has_clock)
		return true;
	error_set(err, "'%s' %s in the local time zone, as the clocks change then", text,
		  fits_before ? "comes twice" : "does not exist");
	return error_remedy(err, "Add the offset from UTC, such as +02:00, or Z for UTC itself.");
}

static bool refuse(const char *text, const char *reason, struct error *err)
{
	error_set(err, "'%s' %s", text, reason);
	return error_remedy(err, "Write it like 2025-03-01T09:41:07Z, '2025-03-01 09:41' (local "
				 "time), 2025-03-01 or 1740822067 (seconds since 1970).");
}

static bool parse_epoch(const char *text, const char *number, uint64_t *time_us, struct error *err)
{
	size_t digits = strspn(number, DIGITS);
	const char *next = number + digits;
	uint64_t fraction_us = 0;

	if (!digits || !take_fraction(&next, &fraction_us) || !is_blank(next))
		return refuse(text, "is not a date and time", err);
	if (digits > MAX_EPOCH_DIGITS)
		return refuse(text, "is too large for seconds since 1970", err);
	if (digits == strlen("20250301") && number == text)
		return refuse(text, "looks like a date without its dashes", err);
	*time_us = strtoull(number, NULL, 10) * 1000000 + fraction_us;
	return true;
}

bool time_parse(const char *text, uint64_t *time_us, struct error *err)
{
	struct written_time time = { 0 };
	time_t seconds;

	text += strspn(text, SPACES);
	if (!read_written_time(text, &time))
		return parse_epoch(text, text + (*text == '@'), time_us, err);
	if (!wall_seconds(&time.fields, &seconds))
		return error_set(err, "'%s' is not on the calendar or the clock", text);
	if (!time.has_zone && !find_local_offset(text, seconds, &time, err))
		return false;
	seconds -= time.offset_s;
	*time_us = seconds < 0 ? 0 : (uint64_t)seconds * 1000000 + time.fraction_us;
	return true;
}
