/* Events: the rows that say what happened to the recording itself, such as a loss or a gap. */
#pragma once

#include "schema/row/row.h"

/*
 * Returns an event whose time and host are unknown, and whose other columns are absent unless they
 * are given here. PID may be 0, and DETAIL may be NULL. The row points to NAME and DETAIL.
 */
struct row event_row(const char *name, uint32_t pid, struct value amount, const char *detail);
