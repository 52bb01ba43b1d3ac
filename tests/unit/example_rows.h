/* Rows for the tests of printers and filters, with cmocka and what it needs included first. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "schema/base/buffer.h"
#include "schema/row/row.h"

#define EXAMPLE_TIME_US 1740822067000250ull /* 2025-03-01T09:41:07.000250Z */

/* A string literal, with any NULs in it. */
#define BYTES(literal) literal, sizeof(literal) - 1
#define TEXT(literal) value_text(BYTES(literal))

/* The row points into the arrays beside it, so this must not be copied. */
struct example {
	struct row row;
	struct value acting[3];
	struct value ops[2][OP_MEMBER_COUNT];
};

/* Each returns the row in EXAMPLE. They are the two rows of radostrace's manual. */
struct row *example_write(struct example *example);
struct row *example_call(struct example *example);
struct row example_event(void);

struct value cut_short(struct value value);

/* Fails the test unless OUT holds EXPECTED, and releases it. */
#define assert_appended(out, expected)                             \
	do {                                                       \
		assert_string_equal(buffer_string(out), expected); \
		assert_int_equal((out)->length, strlen(expected)); \
		buffer_release(out);                               \
	} while (0)
