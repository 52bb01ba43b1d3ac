/* Ranges of time, and the time that a row covers. A range selects the rows that overlap it. */
#pragma once

#include "schema/row/row.h"

struct time_range {
	uint64_t first_us, last_us; /* both are inclusive */
};

static inline bool time_range_meets(struct time_range range, uint64_t first_us, uint64_t last_us)
{
	return first_us <= range.last_us && last_us >= range.first_us;
}

/* The last microsecond that the row is known to cover. It covers at least that of its time. */
static inline uint64_t row_last_us(const struct row *row)
{
	const struct value *duration = &row->values[COLUMN_LATENCY];
	uint64_t time_us = row_time_us(row);

	if (row->table == TABLE_EVENT && value_is_text(&row->values[COLUMN_EVENT], "gap"))
		duration = &row->values[COLUMN_AMOUNT];
	if (row->table == TABLE_HOST_SAMPLE)
		duration = &row->values[COLUMN_PERIOD];
	if (!value_present(duration) || !duration->u)
		return time_us;
	return time_us + min_u64(duration->u - 1, ~time_us);
}

/*
 * Whether the row reports something that had not ended: an op in flight, or a process that is not
 * probed or not polled. It holds until the end of its segment, and the next segment repeats it.
 */
static inline bool row_is_ongoing(const struct row *row)
{
	if (row->table == TABLE_EVENT)
		return event_leaves_untraced(row) ||
		       value_is_text(&row->values[COLUMN_EVENT], EVENT_UNPOLLED);
	return row->table != TABLE_OP_SUMMARY &&
	       value_is_text(&row->values[COLUMN_STATE], STATE_IN_FLIGHT);
}

/* The last microsecond that the row may cover, if the end of its segment is not known. */
static inline uint64_t row_reach_us(const struct row *row)
{
	return row_is_ongoing(row) ? UINT64_MAX : row_last_us(row);
}
