#include "tracer/capture/sample/sample.h"

void sample_destroy(struct sample *sample)
{
	arena_release(&sample->arena);
	free(sample->sockets.items);
	free(sample);
}

static struct value list_measures(struct sample *sample)
{
	struct value *records = arena_alloc(&sample->arena, HOST_MEASURE_COUNT,
					    MEASURES_MEMBER_COUNT * sizeof(*records));
	size_t count = 0;

	for (enum host_measure i = 0; i < HOST_MEASURE_COUNT; i++) {
		struct value *record = &records[count * MEASURES_MEMBER_COUNT];

		if (sample->measures[i].state == VALUE_UNKNOWN)
			continue;
		record[MEASURES_NAME] = value_string(host_measure_names[i]);
		record[MEASURES_VALUE] = sample->measures[i];
		count++;
	}
	return value_list(records, count);
}

struct row sample_row(struct sample *sample)
{
	struct row row = { .table = TABLE_HOST_SAMPLE };

	row.values[COLUMN_TIME] = value_uint(sample->time_us);
	row.values[COLUMN_PERIOD] = value_uint(sample->period_us);
	row.values[COLUMN_PID] = value_uint(sample->pid);
	row.values[COLUMN_THREADS] = sample->threads;
	row.values[COLUMN_MEASURES] = list_measures(sample);
	row.values[COLUMN_DEVICES] = sample->devices;
	row.values[COLUMN_LINKS] = sample->links;
	return row;
}
