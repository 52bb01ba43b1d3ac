#include "schema/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Appends what fits: a message that is cut short is still better than none. */
static void append(char *text, size_t capacity, const char *more)
{
	size_t used = strlen(text);
	size_t length = min_u64(strlen(more), capacity - used - 1);

	memcpy(text + used, more, length);
	text[used + length] = '\0';
}

static void start(struct error *err, int code, const char *format, va_list arguments)
{
	/* An argument may point into the old message. */
	char message[sizeof(err->message)];

	vsnprintf(message, sizeof(message), format, arguments);
	memcpy(err->message, message, strlen(message) + 1);
	err->remedy[0] = '\0';
	err->code = code;
}

bool error_set(struct error *err, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	start(err, 0, format, arguments);
	va_end(arguments);
	return false;
}

bool error_errno(struct error *err, int code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	start(err, code, format, arguments);
	va_end(arguments);
	append(err->message, sizeof(err->message), ": ");
	append(err->message, sizeof(err->message), strerror(code));
	return false;
}

bool error_wrap(struct error *err, const char *format, ...)
{
	char message[sizeof(err->message)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	append(message, sizeof(message), ": ");
	append(message, sizeof(message), err->message);
	memcpy(err->message, message, strlen(message) + 1);
	return false;
}

bool error_remedy(struct error *err, const char *format, ...)
{
	char line[sizeof(err->remedy)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	if (err->remedy[0])
		append(err->remedy, sizeof(err->remedy), "\n");
	append(err->remedy, sizeof(err->remedy), line);
	return false;
}
