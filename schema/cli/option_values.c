#include "schema/cli/option_values.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "schema/base/memory.h"

#define MAX_QUANTITY 1e15

struct unit_suffix {
	const char *suffix;
	uint64_t factor;
};

void string_list_release(struct string_list *list)
{
	free((void *)list->items);
	*list = (struct string_list){ 0 };
}

void number_list_release(struct number_list *list)
{
	free(list->items);
	*list = (struct number_list){ 0 };
}

bool number_list_contains(const struct number_list *list, uint64_t number)
{
	for (size_t i = 0; i < list->count; i++) {
		if (list->items[i] == number)
			return true;
	}
	return false;
}

bool option_flag(void *destination, const char *text, struct error *err)
{
	(void)text, (void)err;
	*(bool *)destination = true;
	return true;
}

bool option_ignored(void *destination, const char *text, struct error *err)
{
	(void)destination, (void)text, (void)err;
	return true;
}

bool option_string(void *destination, const char *text, struct error *err)
{
	if (!*text)
		return error_set(err, "the value is empty");
	*(const char **)destination = text;
	return true;
}

bool option_strings(void *destination, const char *text, struct error *err)
{
	struct string_list *list = destination;

	return option_string((void *)APPEND(list->items, list->count), text, err);
}

bool option_numbers(void *destination, const char *text, struct error *err)
{
	struct number_list *list = destination;
	const char *next = text;

	/* Spaces separate too, for -p "$(pidof ceph-osd)". */
	do {
		uint64_t number;
		char *end;

		next += strspn(next, " \t\n");
		errno = 0;
		number = strtoull(next, &end, 10);
		if (!isdigit((unsigned char)*next) || errno || !strchr(", \t\n", *end))
			return error_set(err, "'%s' is not a list of numbers such as 3 or 3,5",
					 text);
		if (!number_list_contains(list, number))
			*APPEND(list->items, list->count) = number;
		next = end + strspn(end, " \t\n");
		if (*next == ',')
			next++;
	} while (*next);
	return true;
}

bool count_parse(const char *text, uint64_t max, uint64_t *count, struct error *err)
{
	char *end;

	*count = strtoull(text, &end, 10);
	if (*end || strchr(text, '-') || *count < 1 || *count > max)
		return error_set(err, "'%s' is not a number from 1 to %" PRIu64, text, max);
	return true;
}

/* A plain decimal number and one of UNITS, which ends with a NULL suffix. */
static bool quantity_parse(const char *text, const struct unit_suffix *units, uint64_t *quantity)
{
	size_t digits = strspn(text, "0123456789.");
	char *end;
	double number = strtod(text, &end);

	if (!digits || end != text + digits)
		return false;
	for (; units->suffix; units++) {
		double scaled = number * (double)units->factor;

		if (strcasecmp(end, units->suffix) != 0)
			continue;
		if (scaled > MAX_QUANTITY || (!units->factor && number != 0))
			return false;
		*quantity = (uint64_t)(2 * scaled + 1) / 2;
		return true;
	}
	return false;
}

bool duration_parse(const char *text, uint64_t bare_unit_us, uint64_t *duration_us,
		    struct error *err)
{
	const struct unit_suffix units[] = {
		{ "", bare_unit_us }, { "us", 1 },
		{ "\u03bcs", 1 },     { "\u00b5s", 1 },
		{ "ms", 1000 },	      { "s", 1000000 },
		{ "m", 60000000 },    { "min", 60000000 },
		{ "h", 3600000000 },  { 0 },
	};

	if (quantity_parse(text, units, duration_us))
		return true;
	if (!bare_unit_us && *text && !text[strspn(text, "0123456789.")])
		return error_set(err, "'%s' needs a unit: us, ms, s, m or h", text);
	return error_set(err, "'%s' is not a duration such as 500us, 20ms, 1.5s, 10m or 2h", text);
}

bool option_seconds(void *destination, const char *text, struct error *err)
{
	if (!duration_parse(text, 1000000, destination, err))
		return false;
	return *(uint64_t *)destination || error_set(err, "the duration must be greater than zero");
}

bool option_bytes(void *destination, const char *text, struct error *err)
{
	static const struct unit_suffix units[] = {
		{ "", 1 },	    { "k", 1 << 10 }, { "kib", 1 << 10 }, { "m", 1 << 20 },
		{ "mib", 1 << 20 }, { "g", 1 << 30 }, { "gib", 1 << 30 }, { 0 },
	};

	if (!quantity_parse(text, units, destination))
		return error_set(err, "'%s' is not a size such as 64K, 16M or 2G", text);
	return true;
}
