/* The problems of traces, in words. The commands print them, and the library returns them. */
#pragma once

#include "schema/base/buffer.h"
#include "tracer/problems/problems.h"

struct warning_sink {
	/* MESSAGE may hold a file's name, and so any bytes. It is valid only during the call. */
	void (*warn)(void *context, const char *message);
	void *context;
};

/* Gives SINK one message for each problem. */
void problems_warn(const struct trace_problems *problems, struct warning_sink sink);
/* Appends one of the problems' `events` in words, starting with its time. */
void problems_describe_event(struct buffer *out, const struct row *event);
