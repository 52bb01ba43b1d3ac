#include "tracer/print/classic/size_table.h"

#include <inttypes.h>

#include "schema/base/scoped.h"
#include "schema/cli/log.h"
#include "tracer/format/value_format.h"

#define LINE_START "%4s  %-5s  %-11s"
#define FIGURE_WIDTH 9

static void append_cell(struct buffer *out, const struct size_cell *cell)
{
	RELEASED_BY(buffer_release) struct buffer osd = { 0 };
	const struct histogram *latency = &cell->latency_us;
	const uint64_t figures[] = { latency->count, histogram_mean(latency).u,
				     histogram_percentile(latency, 500).u,
				     histogram_percentile(latency, 990).u, latency->max };

	format_word(&osd, TYPE_INT, &cell->osd);
	buffer_printf(out, LINE_START, buffer_string(&osd), cell->write ? "write" : "read",
		      size_band_names[cell->band]);
	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
		buffer_printf(out, " %*" PRIu64, FIGURE_WIDTH, figures[i]);
}

void size_table_append(struct buffer *out, const struct size_summary *summary)
{
	static const char *const titles[] = { "count", "mean_us", "p50_us", "p99_us", "max_us" };
	SCOPED_FREE const struct size_cell **cells = size_summary_sorted(summary);
	bool names_clusters = summary->fsid_count > 1;

	if (!summary->cells.count)
		return;
	buffer_printf(out, LINE_START, "osd", "op", "size");
	for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
		buffer_printf(out, " %*s", FIGURE_WIDTH, titles[i]);
	buffer_append_string(out, names_clusters ? "  fsid\n" : "\n");
	for (size_t i = 0; i < summary->cells.count; i++) {
		append_cell(out, cells[i]);
		if (names_clusters) {
			buffer_append_string(out, "  ");
			format_word(out, TYPE_TEXT, &summary->fsids[cells[i]->cluster]);
		}
		buffer_append_char(out, '\n');
	}
}

void size_table_report_left_out(const struct size_summary *summary)
{
	const struct {
		uint64_t count;
		const char *reason;
	} groups[] = {
		{ summary->subops, "at a replica or shard" },
		{ summary->dropped, "dropped without a reply" },
		{ summary->unmeasured, "of unknown latency or kind" },
	};
	RELEASED_BY(buffer_release) struct buffer reasons = { 0 };
	uint64_t total = 0;

	for (size_t i = 0; i < ARRAY_SIZE(groups); i++) {
		if (groups[i].count)
			buffer_printf(&reasons, "%s%" PRIu64 " %s", total ? ", " : "",
				      groups[i].count, groups[i].reason);
		total += groups[i].count;
	}
	if (total)
		log_note("the summary leaves out %" PRIu64 " finished op%s: %s", total,
			 total == 1 ? "" : "s", buffer_string(&reasons));
}
