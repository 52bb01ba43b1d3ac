#include "tracer/library/guard.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include "schema/base/memory.h"
#include "schema/base/utf8.h"
#include "schema/cli/log.h"

#define WARNING_BYTES 2048

struct guard {
	jmp_buf way_out;
	struct buffer *warnings;
};

static _Thread_local struct guard *current;

bool guard_run(void (*work)(void *context), void *context, struct buffer *warnings)
{
	struct guard guard;

	guard.warnings = warnings;
	current = &guard;
	if (setjmp(guard.way_out)) {
		current = NULL;
		return false;
	}
	work(context);
	current = NULL;
	return true;
}

void memory_exhausted(void)
{
	longjmp(current->way_out, 1);
}

void log_warning(const char *format, ...)
{
	struct buffer *out = current->warnings;
	char message[WARNING_BYTES], *room;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	room = buffer_reserve(out, 3 * strlen(message) + 1);
	out->length += utf8_make_printable(room, message, strlen(message));
	buffer_append_char(out, '\n');
}
