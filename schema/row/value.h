/*
 * One captured or stored value. It does not hold its type, which is in the profile's field or the
 * row's column. A value owns nothing, and a zeroed one is unknown.
 */
#pragma once

#include <string.h>

#include "schema/base/macros.h"

/* These numbers are stored in trace files. */
enum value_state {
	VALUE_UNKNOWN = 0, /* it was not seen, or could not be read */
	VALUE_KNOWN = 1,
	VALUE_CUT = 2,	  /* text or a list, of which only the start is here */
	VALUE_ABSENT = 3, /* there is none: the class of a read, a hole in an acting set */
};

struct value {
	union {
		uint64_t u;
		int64_t i;
		double f;
		const char *text;	   /* any bytes, with no terminator */
		const struct value *items; /* `length` records, their members side by side */
	};
	uint32_t length; /* bytes of text, or records of a list */
	enum value_state state;
};

#define UNKNOWN_VALUE ((struct value){ .state = VALUE_UNKNOWN })
#define ABSENT_VALUE ((struct value){ .state = VALUE_ABSENT })

/* Whether there is something to read, even if it is cut. */
static inline bool value_present(const struct value *value)
{
	return value->state == VALUE_KNOWN || value->state == VALUE_CUT;
}

static inline struct value value_uint(uint64_t number)
{
	return (struct value){ .u = number, .state = VALUE_KNOWN };
}

static inline struct value value_int(int64_t number)
{
	return (struct value){ .i = number, .state = VALUE_KNOWN };
}

/* A float with two decimals; unknown if the divisor is 0. */
static inline struct value value_ratio(uint64_t dividend, uint64_t divisor)
{
	uint64_t hundredths = divisor ? (100 * dividend + divisor / 2) / divisor : 0;

	return divisor ? (struct value){ .f = (double)hundredths / 100, .state = VALUE_KNOWN }
		       : UNKNOWN_VALUE;
}

static inline struct value value_text(const char *text, size_t length)
{
	return (struct value){ .text = text, .length = (uint32_t)length, .state = VALUE_KNOWN };
}

/* Unknown if TEXT is NULL. */
static inline struct value value_string(const char *text)
{
	return text ? value_text(text, strlen(text)) : UNKNOWN_VALUE;
}

static inline struct value value_list(const struct value *items, size_t length)
{
	return (struct value){ .items = items, .length = (uint32_t)length, .state = VALUE_KNOWN };
}

static inline bool value_is_text(const struct value *value, const char *text)
{
	size_t length = strlen(text);

	return value->state == VALUE_KNOWN && value->length == length &&
	       (!length || !memcmp(value->text, text, length));
}
