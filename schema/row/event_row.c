#include "schema/row/event_row.h"

struct row event_row(const char *name, uint32_t pid, struct value amount, const char *detail)
{
	struct row row = { .table = TABLE_EVENT };

	for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
		if (table_has(TABLE_EVENT, id) && id != COLUMN_TIME && id != COLUMN_HOST)
			row.values[id] = ABSENT_VALUE;
	}
	row.values[COLUMN_PID] = pid ? value_uint(pid) : ABSENT_VALUE;
	row.values[COLUMN_EVENT] = value_string(name);
	row.values[COLUMN_AMOUNT] = amount;
	row.values[COLUMN_DETAIL] = detail ? value_string(detail) : ABSENT_VALUE;
	return row;
}
