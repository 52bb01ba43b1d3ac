/* The OSDs that exited during the recording. */
#include "tracer/report/section.h"

struct osd_exits {
	uint64_t count;
	const struct value *first_name; /* such as osd.3 */
	uint64_t first_time_us;
};

static bool is_osd_exit(const struct row *row)
{
	const struct value *name = &row->values[COLUMN_DETAIL];

	return row->table == TABLE_EVENT && value_is_text(&row->values[COLUMN_EVENT], "exit") &&
	       value_present(name) && name->length > strlen("osd.") &&
	       !memcmp(name->text, "osd.", strlen("osd."));
}

static void add_row(void *stats, struct report_item *item)
{
	struct osd_exits *exits = stats;

	if (!is_osd_exit(item->row))
		return;
	if (!exits->count) {
		exits->first_name = names_intern(item->names, &item->row->values[COLUMN_DETAIL]);
		exits->first_time_us = row_time_us(item->row);
	}
	exits->count++;
}

static void take_snapshot(const void *stats, struct report_snapshot *snapshot)
{
	const struct osd_exits *exits = stats;
	struct document *doc = snapshot->document;

	if (!exits->count)
		return;
	document_add_finding(doc, "osd_exit", SEVERITY_NOTE, "%s exited at %s",
			     escaped_text(doc, exits->first_name),
			     time_text(doc, exits->first_time_us));
	if (exits->count > 1)
		document_add_detail(doc, "The traces also show %s.",
				    plural_text(doc, exits->count - 1, "other OSD exit"));
	document_add_advice(doc, "See: cephtrace replay --events FILE...");
}

const struct report_section osd_exits_section = {
	.stats_bytes = sizeof(struct osd_exits),
	.add = { [ITEM_ROW] = add_row },
	.snapshot = take_snapshot,
};
