#include "schema/row/host_sample.h"

#define NAME_OF(id, name) name,
const char *const thread_kind_names[THREAD_KIND_COUNT] = { THREAD_KINDS(NAME_OF) };
const char *const host_measure_names[HOST_MEASURE_COUNT] = { HOST_MEASURES(NAME_OF) };

/* The record of the list in COLUMN whose first member is NAME, or NULL. */
static const struct value *record_named(const struct row *row, enum column_id column,
					const char *name)
{
	const struct value *list = &row->values[column];

	for (size_t i = 0; value_present(list) && i < list->length; i++) {
		const struct value *record = &list->items[i * columns[column].member_count];

		if (value_is_text(record, name))
			return record;
	}
	return NULL;
}

const struct value *host_sample_threads(const struct row *row, enum thread_kind kind)
{
	return record_named(row, COLUMN_THREADS, thread_kind_names[kind]);
}

void host_sample_measures(const struct row *row, struct value measures[HOST_MEASURE_COUNT])
{
	for (enum host_measure i = 0; i < HOST_MEASURE_COUNT; i++) {
		const struct value *record =
			record_named(row, COLUMN_MEASURES, host_measure_names[i]);

		measures[i] = record ? record[MEASURES_VALUE] : UNKNOWN_VALUE;
	}
}
