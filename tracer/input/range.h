/* Places a --since or --until such as 10:00 or -5m in the time that the traces cover. */
#pragma once

#include "tracer/filter/filter.h"
#include "tracer/store/read/reader.h"

/*
 * Gives the filter's times of day their dates, and gives the range to READER, which must not have
 * begun. Fails if a time is ambiguous, or the range misses the traces. With a stream it waits for
 * the first chunk, and range_confirm must follow.
 */
bool range_resolve(struct row_filter *filter, struct trace_reader *reader, struct error *err);
/* Checks the range against all that was read. For files alone, range_resolve has done that. */
bool range_confirm(const struct row_filter *filter, const struct trace_summary *summary,
		   struct error *err);
