/* The expected seconds are those of GNU date. The zones are rules, which need no tzdata. */
#include "tracer/filter/time_parse.h"

#include <stdlib.h>

#include "tests/unit/example_rows.h"

#define BERLIN "CET-1CEST,M3.5.0,M10.5.0/3"
#define HAVANA "CST5CDT,M3.2.0/0,M11.1.0/1"

static void check(const char *text, uint64_t seconds, uint64_t microseconds)
{
	struct error err;
	uint64_t time_us = 1;

	if (!time_parse(text, &time_us, &err))
		fail_msg("%s", err.message);
	assert_int_equal(time_us, seconds * 1000000 + microseconds);
}

static void check_refused(const char *text, const char *reason)
{
	struct error err = { 0 };
	uint64_t time_us;

	if (time_parse(text, &time_us, &err) || !strstr(err.message, reason))
		fail_msg("'%s' gave '%s', not '%s'", text, err.message, reason);
}

static void one_moment_has_many_spellings(void **state)
{
	static const char *const spellings[] = {
		"2025-03-01T09:41:07Z",
		"2025-03-01t09:41:07z",
		"2025-03-01 09:41:07Z",
		"2025-03-01 09:41:07 UTC",
		"2025-03-01T15:11:07+05:30",
		"2025-03-01T09:41:07.000+0000",
		"2025-02-28 23:41:07 -1000",
		"2025-03-01T11:41:07+02",
		"2025-03-01 10:41:07",
		" 2025-03-01T10:41:07\r\n",
		"1740822067",
		"@1740822067",
	};

	(void)state;
	setenv("TZ", BERLIN, 1);
	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
		check(spellings[i], 1740822067, 0);
	check("2025-03-01 10:41", 1740822060, 0);
	check("2025-03-01", 1740783600, 0);
	check("2025-03-01Z", 1740787200, 0);
	check("2024-02-29T00:00Z", 1709164800, 0);
	check("2016-12-31T23:59:60Z", 1483228800, 0);
	check("1969-07-20", 0, 0);
}

static void fractions_round_up(void **state)
{
	(void)state;
	check("2025-03-01T09:41:07.000250Z", 1740822067, 250);
	check("2025-03-01T09:41:07,000250000+00:00", 1740822067, 250);
	check("2025-03-01T09:41:07.000250001Z", 1740822067, 251);
	check("1740822067.5", 1740822067, 500000);
	check("1740822067.9999999", 1740822068, 0);
}

static void local_time_follows_the_clocks(void **state)
{
	(void)state;
	setenv("TZ", BERLIN, 1);
	check("2025-07-01 12:00", 1751364000, 0);
	check("2025-03-30 01:59:59", 1743296399, 0);
	check("2025-03-30 03:00", 1743296400, 0);
	check_refused("2025-03-30 02:30", "does not exist");
	check_refused("2025-10-26 02:30", "comes twice");
	check("2025-10-26 03:00", 1761444000, 0);
	setenv("TZ", HAVANA, 1);
	check("2025-03-09", 1741496400, 0);
	check("2025-11-02", 1762056000, 0);
}

static void mistakes_are_named(void **state)
{
	static const char *const malformed[] = {
		"",
		"yesterday",
		"09:41",
		"10m",
		"-5",
		"1e9",
		"2025-3-1",
		"2025-03-01T",
		"2025-03-01 09",
		"2025-03-01-09:00",
		"2025-03-01T09:41:07.Z",
		"2025-03-01T09:41:07+2",
		"2025-03-01T09:41:07+24:00",
		"2025-03-01 09:41:07 CET",
		"2025-03-01T09:41:07Z1",
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(malformed); i++)
		check_refused(malformed[i], "is not a date and time");
	check_refused("2025-02-29", "date or time that does not exist");
	check_refused("2025-03-45", "date or time that does not exist");
	check_refused("2025-03-01 09:75", "date or time that does not exist");
	check_refused("2025-13-01", "date or time that does not exist");
	check_refused("2025-03-01 24:00", "date or time that does not exist");
	check_refused("2025-03-01 09:41:61", "date or time that does not exist");
	check_refused("1740822067000", "too large");
	check_refused("20250301", "without its dashes");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_moment_has_many_spellings),
		cmocka_unit_test(fractions_round_up),
		cmocka_unit_test(local_time_follows_the_clocks),
		cmocka_unit_test(mistakes_are_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
