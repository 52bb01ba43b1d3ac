/* A printer whose output, and whose listing on standard error, a test can read. */
#pragma once

#include "tests/unit/example_rows.h"
#include "tracer/print/printer.h"

struct printed {
	struct printer *printer;
	int fd;
	struct buffer out;
	struct buffer listing;
};

/* Fixtures that make a struct printed the test's state. */
int printed_setup(void **state);
int printed_teardown(void **state);
#define printed_test(test) cmocka_unit_test_setup_teardown(test, printed_setup, printed_teardown)

/* Replaces any earlier printer and forgets its output. */
struct printed *printed_start(void **state, struct print_options options);
void printed_add(struct printed *printed, const struct row *row);
/* What has been written so far. */
const char *printed_read(struct printed *printed);
/* Finishes the printer, fills `listing`, and returns the whole output. */
const char *printed_finish(struct printed *printed);

size_t count_of(const char *text, const char *part);
