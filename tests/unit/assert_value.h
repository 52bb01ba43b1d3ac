/* Assertions on a struct value. */
#pragma once

#include "schema/row/value.h"
#include "tests/unit/assert_text.h"

#define assert_state(value, expected) assert_int_equal((value).state, VALUE_##expected)

#define assert_number(value, expected)                 \
	do {                                           \
		assert_state(value, KNOWN);            \
		assert_int_equal((value).i, expected); \
	} while (0)

#define assert_bytes(value, expected_state, expected)                        \
	do {                                                                 \
		assert_state(value, expected_state);                         \
		assert_int_equal((value).length, strlen(expected));          \
		assert_memory_equal((value).text, expected, (value).length); \
	} while (0)

#define assert_items(value, expected_state, expected_count)       \
	do {                                                      \
		assert_state(value, expected_state);              \
		assert_int_equal((value).length, expected_count); \
	} while (0)
