/*
 * Errors that carry their explanation.
 *
 * A function that can fail takes a `struct error *` last and returns false or NULL. Callers add
 * context on the way up, and only main prints. Every setter returns false, so that it can be the
 * operand of `return`.
 */
#pragma once

#include "schema/base/macros.h"

enum exit_status {
	EXIT_OK = 0,
	EXIT_FAILED = 1,
	EXIT_USAGE = 2,
	EXIT_INCOMPLETE = 3, /* finished, but events were lost or a file is damaged */
};

struct error {
	char message[1536];
	char remedy[1536]; /* what the user should do; may be empty or hold several lines */
	int code;	   /* the errno behind it, or 0 */
};

bool error_set(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
/* Ends the message with the text of errno value CODE. */
bool error_errno(struct error *err, int code, const char *format, ...) PRINTF_LIKE(3, 4);
/* Puts "context: " before the message. */
bool error_wrap(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds a line to the remedy. */
bool error_remedy(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
