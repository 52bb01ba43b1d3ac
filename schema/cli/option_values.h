/* Parsers for the usual kinds of option value. Each comment gives the destination's type. */
#pragma once

#include "schema/cli/options.h"

/* The strings point into argv. */
struct string_list {
	const char **items;
	size_t count;
};

struct number_list {
	uint64_t *items;
	size_t count;
};

void string_list_release(struct string_list *list);
void number_list_release(struct number_list *list);
bool number_list_contains(const struct number_list *list, uint64_t number);

/* bool */
bool option_flag(void *destination, const char *text, struct error *err);
/* Nothing: for an option that is accepted and has no effect. */
bool option_ignored(void *destination, const char *text, struct error *err);
/* const char *, never empty */
bool option_string(void *destination, const char *text, struct error *err);
/* struct string_list; the option may be repeated */
bool option_strings(void *destination, const char *text, struct error *err);
/* struct number_list, from decimal numbers with commas between; the option may be repeated */
bool option_numbers(void *destination, const char *text, struct error *err);
/* uint64_t microseconds, above zero, from seconds or from a number with a unit */
bool option_seconds(void *destination, const char *text, struct error *err);
/* uint64_t bytes, from a number with an optional K, M or G (powers of 1,024) */
bool option_bytes(void *destination, const char *text, struct error *err);

/* Reads a decimal number from 1 to MAX. */
bool count_parse(const char *text, uint64_t max, uint64_t *count, struct error *err);
/*
 * Reads "250", "1.5ms" or "2m". The units are us, ms, s, m and h. A bare number counts in units of
 * BARE_UNIT_US microseconds; if that is 0, only zero may go without a unit.
 */
bool duration_parse(const char *text, uint64_t bare_unit_us, uint64_t *duration_us,
		    struct error *err);
