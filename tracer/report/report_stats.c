#include "tracer/report/report_stats.h"

#include "tracer/report/section_table.h"

#define MAX_DELAYED_SUMMARIES 8192

static void add_item(struct report_stats *stats, enum report_item_kind kind,
		     struct report_item *item)
{
	item->names = &stats->maker.names;
	item->top = stats->top;
	for (size_t i = 0; i < report_section_count; i++) {
		if (report_sections[i]->add[kind])
			report_sections[i]->add[kind](stats->by_section[i], item);
	}
}

static void add_request(void *context, struct request *request)
{
	struct report_stats *stats = context;
	struct report_item item = { .op = request_head(request), .request = request };

	totals_add_request(&stats->totals, request, item.op);
	add_item(stats, ITEM_REQUEST, &item);
	add_item(stats, ITEM_DISCARDED_REQUEST, &item);
	if (item.request)
		request_destroy(item.request);
}

static void start_window(struct report_stats *stats)
{
	stats->join = join_create((struct request_sink){ add_request, stats }, JOIN_WINDOW_OPS);
	stats->by_section = memory_alloc(report_section_count, sizeof(*stats->by_section));
	for (size_t i = 0; i < report_section_count; i++)
		stats->by_section[i] = memory_alloc(1, report_sections[i]->stats_bytes);
}

static void release_window(struct report_stats *stats)
{
	join_destroy(stats->join);
	for (size_t i = 0; i < report_section_count; i++) {
		if (report_sections[i]->reset)
			report_sections[i]->reset(stats->by_section[i]);
		free(stats->by_section[i]);
	}
	free((void *)stats->by_section);
	for (size_t i = 0; i < stats->delayed_count; i++)
		free(stats->delayed_summaries[i]);
	free((void *)stats->delayed_summaries);
	origins_release(&stats->origins);
	op_record_maker_release(&stats->maker);
}

struct report_stats *report_stats_create(size_t top)
{
	struct report_stats *stats = NEW(struct report_stats);

	stats->top = top;
	start_window(stats);
	return stats;
}

void report_stats_destroy(struct report_stats *stats)
{
	release_window(stats);
	free(stats);
}

void report_stats_reset(struct report_stats *stats)
{
	release_window(stats);
	*stats = (struct report_stats){ .top = stats->top, .rate_start = stats->rate_start };
	start_window(stats);
}

/* NULL if ROW is not an op. The op counts in rates if RATE_TIME_US is within their time. */
static struct op_record *make_op(struct report_stats *stats, const struct row *row,
				 uint64_t rate_time_us)
{
	struct op_record *op = op_record_make(&stats->maker, row);

	if (op)
		origins_assign(&stats->origins, op, row->recording, rate_time_us,
			       &stats->rate_start);
	return op;
}

/* An op with what SUMMARY's ops have in common. NULL for a summary of spans. */
static struct op_record *make_example_op(struct report_stats *stats,
					 const struct op_summary *summary)
{
	const struct row example = op_summary_example(summary);
	const struct value *has_extent = &example.values[COLUMN_HAS_EXTENT];
	struct op_record *op = make_op(stats, &example, summary->last_end_us);

	if (op)
		op->moves_data = value_present(has_extent) && has_extent->u;
	return op;
}

void report_stats_add_row(struct report_stats *stats, const struct row *row)
{
	struct op_record *op = make_op(stats, row, row_time_us(row));

	if (op) {
		totals_add_ops(&stats->totals, op, 1,
			       (struct period){ op->time_us, op_record_end_us(op) });
		add_item(stats, ITEM_OP, &(struct report_item){ .op = op });
		join_add(stats->join, op);
		return;
	}
	if (row->table == TABLE_STORE_TIMER)
		stats->totals.timer_rows++;
	if (table_is_probe(row->table))
		stats->totals.probe_rows++;
	add_item(stats, ITEM_ROW, &(struct report_item){ .row = row });
}

static void flush_delayed_summaries(struct report_stats *stats)
{
	for (size_t i = 0; i < stats->delayed_count; i++) {
		SCOPED_FREE struct row *row = stats->delayed_summaries[i];
		struct op_summary summary;
		SCOPED_FREE struct op_record *op =
			op_summary_read(row, &summary) ? make_example_op(stats, &summary) : NULL;

		if (op)
			add_item(stats, ITEM_DELAYED_OP_SUMMARY,
				 &(struct report_item){ .op = op, .summary = &summary });
	}
	stats->delayed_count = 0;
}

void report_stats_add_summary(struct report_stats *stats, const struct op_summary *summary)
{
	SCOPED_FREE struct op_record *op = make_example_op(stats, summary);

	stats->totals.summarized += summary->ops;
	if (!op) {
		const struct row example = op_summary_example(summary);

		stats->totals.probe_rows += summary->ops;
		add_item(stats, ITEM_SPAN_SUMMARY,
			 &(struct report_item){ .row = &example, .summary = summary });
		return;
	}
	if (stats->delayed_count == MAX_DELAYED_SUMMARIES ||
	    (stats->delayed_count && row_time_us(stats->delayed_summaries[0]) != op->time_us))
		flush_delayed_summaries(stats);
	totals_add_ops(&stats->totals, op, summary->ops,
		       (struct period){ summary->first_start_us, summary->last_end_us });
	add_item(stats, ITEM_OP_SUMMARY, &(struct report_item){ .op = op, .summary = summary });
	*APPEND(stats->delayed_summaries, stats->delayed_count) = row_clone(summary->row);
}

void report_stats_add_refused_row(struct report_stats *stats, const struct row *row)
{
	SCOPED_FREE struct op_record *op = make_op(stats, row, row_time_us(row));

	if (op)
		add_item(stats, ITEM_REFUSED_OP, &(struct report_item){ .op = op });
}

void report_stats_add_refused_summary(struct report_stats *stats, const struct op_summary *summary)
{
	SCOPED_FREE struct op_record *op = make_example_op(stats, summary);

	if (op)
		add_item(stats, ITEM_REFUSED_OP,
			 &(struct report_item){ .op = op, .summary = summary });
}

void report_stats_flush(struct report_stats *stats)
{
	join_finish(stats->join);
	flush_delayed_summaries(stats);
}
