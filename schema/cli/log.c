#include "schema/cli/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "schema/base/clock.h"
#include "schema/base/utf8.h"

#define MESSAGE_BYTES 2048
#define ERASE_LINE "\r\033[K"

static struct {
	const char *program;
	bool debug;
	bool shows_progress;
	uint64_t progress_tick;
} settings = { .program = "cephtrace" };

void log_set_program(const char *name)
{
	settings.program = name;
}

void log_set_debug(bool enabled)
{
	settings.debug = enabled;
}

bool log_debug_enabled(void)
{
	return settings.debug;
}

static void make_safe(char safe[static 3 * MESSAGE_BYTES + 1], const char *text, size_t length)
{
	utf8_make_printable(safe, text, min_u64(length, MESSAGE_BYTES));
}

static void print_message(const char *level, const char *message)
{
	char safe[3 * MESSAGE_BYTES + 1];

	log_end_progress();
	make_safe(safe, message, strlen(message));
	fprintf(stderr, "%s: %s%s\n", settings.program, level, safe);
}

static void print_formatted(const char *level, const char *format, va_list arguments)
{
	char message[MESSAGE_BYTES];

	vsnprintf(message, sizeof(message), format, arguments);
	print_message(level, message);
}

void log_note(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_formatted("", format, arguments);
	va_end(arguments);
}

void log_warning(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_formatted("warning: ", format, arguments);
	va_end(arguments);
}

void log_debug(const char *format, ...)
{
	va_list arguments;

	if (!settings.debug)
		return;
	va_start(arguments, format);
	print_formatted("debug: ", format, arguments);
	va_end(arguments);
}

void log_progress(const char *format, ...)
{
	char message[MESSAGE_BYTES], safe[3 * MESSAGE_BYTES + 1];
	uint64_t tick = clock_ns(CLOCK_MONOTONIC_COARSE) / (100 * NS_PER_MS);
	va_list arguments;

	if (tick == settings.progress_tick)
		return;
	settings.progress_tick = tick;
	if (!isatty(STDERR_FILENO) || !strcmp(getenv("TERM") ?: "", "dumb"))
		return;
	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	make_safe(safe, message, strlen(message));
	/* With wrapping off, a long line stays one line, which can be erased. */
	fprintf(stderr, ERASE_LINE "\033[?7l%s: %s\033[?7h", settings.program, safe);
	settings.shows_progress = true;
}

void log_end_progress(void)
{
	if (settings.shows_progress)
		fputs(ERASE_LINE, stderr);
	settings.shows_progress = false;
}

static void print_error(const char *level, const struct error *err)
{
	char safe[3 * MESSAGE_BYTES + 1];

	print_message(level, err->message);
	for (const char *line = err->remedy; *line;) {
		size_t length = strcspn(line, "\n");

		make_safe(safe, line, length);
		fprintf(stderr, "  %s\n", safe);
		line += length;
		if (*line)
			line++;
	}
}

void log_error(const struct error *err)
{
	print_error("", err);
}

void log_error_as_warning(const struct error *err)
{
	print_error("warning: ", err);
}
