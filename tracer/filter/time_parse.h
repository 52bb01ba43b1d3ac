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
