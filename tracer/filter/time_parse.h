/* Parses the times of --since and --until, as people type them or paste them from a log. */
#pragma once

#include "schema/base/error.h"

/*
 * Reads RFC 3339, also with a space for the T, without seconds, with an offset such as +0200, or
 * as a date alone; or seconds since the epoch. Without a zone the time is local, and one that a
 * change of the clocks skips or repeats is an error.
 *
 * Digits beyond the microsecond round up, which keeps `>=` and `<` exact against stored times.
 * Anything before 1970 yields 0.
 */
bool time_parse(const char *text, uint64_t *time_us, struct error *err);

enum time_kind {
	TIME_ABSOLUTE,
	TIME_AGO,    /* -5m */
	TIME_OF_DAY, /* 10:00, which has no date until the traces are open */
};

struct relative_time {
	enum time_kind kind;
	uint64_t us; /* before now, or after midnight */
	bool is_local;
	long offset_s; /* from UTC, unless it is local */
	char text[40]; /* as it was given */
};

/* As time_parse, and reads the other kinds too. *TIME_US is 0 for a time of day. */
bool time_parse_relative(const char *text, struct relative_time *relative, uint64_t *time_us,
			 struct error *err);
/*
 * Finds the moments with the time of day CLOCK on the DAY-th day since 1970, and returns their
 * number. When the clocks change, there may be none or two.
 */
size_t time_of_day_on(const struct relative_time *clock, int64_t day, uint64_t times_us[2]);
