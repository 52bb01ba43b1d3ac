/* Random values for any column, made from its declaration, so that a new column is covered too. */
#pragma once

#include "schema/base/arena.h"
#include "tests/unit/example_rows.h"

struct dice {
	uint64_t state;
	uint64_t style; /* gives each column a habit, such as counting, while it stays the same */
	uint64_t tick;
	struct arena arena; /* holds the texts and lists */
};

uint64_t dice_roll(struct dice *dice, uint64_t sides);
struct value random_value(struct dice *dice, const struct column *column);
/* Of any table, at TIME_US, and without a serial. */
struct row random_row(struct dice *dice, uint64_t time_us);

void assert_same_value(const struct column *column, const struct value *a, const struct value *b);
void assert_same_row(const struct row *a, const struct row *b);
