#include "tracer/format/sample_text.h"

#include "schema/row/host_sample.h"
#include "tracer/format/probe_text.h"
#include "tracer/format/scalar_format.h"

static void append_percent(struct buffer *out, const char *name, struct value part,
			   struct value whole)
{
	buffer_printf(out, " %s=", name);
	if (value_present(&part) && value_present(&whole) && whole.u)
		buffer_printf(out, "%.0f%%", 100 * (double)part.u / (double)whole.u);
	else
		buffer_append_string(out, UNKNOWN_MARK);
}

/* Unknown unless MEMBER is known for every kind of thread. */
static struct value sum_of_threads(const struct row *row, enum threads_member member)
{
	const struct value *threads = &row->values[COLUMN_THREADS];
	uint64_t sum = 0;

	if (threads->state != VALUE_KNOWN || !threads->length)
		return UNKNOWN_VALUE;
	for (size_t i = 0; i < threads->length; i++) {
		const struct value *value = &threads->items[i * THREADS_MEMBER_COUNT + member];

		if (!value_present(value))
			return UNKNOWN_VALUE;
		sum += value->u;
	}
	return value_uint(sum);
}

static void append_devices(struct buffer *out, const struct row *row)
{
	const struct value *devices = &row->values[COLUMN_DEVICES];

	for (size_t i = 0; value_present(devices) && i < devices->length; i++) {
		const struct value *device = &devices->items[i * DEVICE_MEMBER_COUNT];

		buffer_append_char(out, ' ');
		format_word(out, TYPE_TEXT, &device[DEVICE_ROLE]);
		buffer_append_char(out, '=');
		format_word(out, TYPE_TEXT, &device[DEVICE_NAME]);
		append_percent(out, "busy", device[DEVICE_BUSY_TIME], row->values[COLUMN_PERIOD]);
	}
}

static void append_peer(struct buffer *out, const struct value *link)
{
	if (!value_present(&link[LINK_ENTITY])) {
		format_word(out, TYPE_TEXT, &link[LINK_ADDRESS]);
		return;
	}
	format_word(out, TYPE_TEXT, &link[LINK_ENTITY]);
	buffer_append_char(out, '.');
	format_word(out, TYPE_INT, &link[LINK_ID]);
}

/* The measure, followed by the peers that have a part in it: retransmits=7(osd.1:5,osd.2:2) */
static void append_by_peer(struct buffer *out, const struct row *row, const struct value *total,
			   enum link_member member)
{
	const struct value *links = &row->values[COLUMN_LINKS];
	size_t shown = 0;

	buffer_printf(out, " %s=", columns[COLUMN_LINKS].members[member].name);
	format_word(out, TYPE_UINT, total);
	for (size_t i = 0; value_present(links) && i < links->length; i++) {
		const struct value *link = &links->items[i * LINK_MEMBER_COUNT];

		if (!value_present(&link[member]) || !link[member].u)
			continue;
		buffer_append_char(out, shown++ ? ',' : '(');
		append_peer(out, link);
		buffer_append_char(out, ':');
		format_word(out, TYPE_UINT, &link[member]);
	}
	if (shown)
		buffer_append_char(out, ')');
}

void sample_append_row(struct buffer *out, const struct row *row)
{
	static const enum column_id names[] = { COLUMN_PID, COLUMN_COMM, COLUMN_DAEMON };
	const struct value period = row->values[COLUMN_PERIOD];
	struct value measures[HOST_MEASURE_COUNT];

	host_sample_measures(row, measures);
	buffer_append_string(out, row_types[row->table].name);
	row_append_words(out, row, names, ARRAY_SIZE(names));
	append_percent(out, "cpu", sum_of_threads(row, THREADS_CPU), period);
	append_percent(out, "run_queue", sum_of_threads(row, THREADS_RUN_QUEUE), period);
	append_percent(out, "paused", measures[HOST_PAUSED_POLLS], measures[HOST_POLLS]);
	if (value_present(&measures[HOST_CPU_LIMIT]))
		append_percent(out, "throttled", measures[HOST_THROTTLED_PERIODS],
			       measures[HOST_CPU_PERIODS]);
	buffer_append_string(out, " major_faults=");
	format_word(out, TYPE_UINT, &measures[HOST_MAJOR_FAULTS]);
	append_devices(out, row);
	append_by_peer(out, row, &measures[HOST_RETRANSMITS], LINK_RETRANSMITS);
	append_by_peer(out, row, &measures[HOST_UNREAD], LINK_UNREAD);
}
