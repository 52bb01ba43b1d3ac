/*
 * Messages on standard error. Each is one line that starts with the program's name. Paths and
 * process names are untrusted, so control characters in a message are percent-encoded.
 */
#pragma once

#include "schema/base/error.h"

/* NAME must outlive all logging. The default is "cephtrace". */
void log_set_program(const char *name);
void log_set_debug(bool enabled);
bool log_debug_enabled(void);

void log_note(const char *format, ...) PRINTF_LIKE(1, 2);
void log_warning(const char *format, ...) PRINTF_LIKE(1, 2);
void log_debug(const char *format, ...) PRINTF_LIKE(1, 2);

/* On a terminal, a line that the next message replaces. It is drawn at most ten times a second. */
void log_progress(const char *format, ...) PRINTF_LIKE(1, 2);
/* Erases that line, before other output. */
void log_end_progress(void);

/* The message, then the remedy, indented. */
void log_error(const struct error *err);
/* Like log_error, but as a warning: for a failure after which the program continues. */
void log_error_as_warning(const struct error *err);
