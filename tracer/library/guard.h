/*
 * Makes code that was written for a program fit for a library.
 *
 * The library links guard.c in the place of schema/cli/log.c and memory_exhausted.c. Guarded code
 * that runs out of memory is abandoned, without the cleanup of its scopes. So whatever it opens
 * must be reachable from the reader before it next allocates, and the reader can then only be
 * closed.
 */
#pragma once

#include "schema/base/buffer.h"

/*
 * Calls WORK, which may allocate, and returns false if memory ran out. What it passes to
 * log_warning is appended to WARNINGS, a line each; that may be NULL if it passes nothing.
 */
bool guard_run(void (*work)(void *context), void *context, struct buffer *warnings);
