#include "tracer/report/engine.h"

#include "tracer/report/suspects/uneven_tracing.h"

#define MAX_WAITING_SUMMARIES 8192

_Static_assert(DIGEST_BATCH <= BUSIEST_BATCH, "a batch must fit");

/* One whose start was not seen may have been there for any time. */
static bool is_stuck(const struct op_record *head)
{
	return head->state == OP_IN_FLIGHT && head->latency_us >= STUCK_US;
}

static void keep_if_long(struct report_stats *stats, struct request *request,
			 const struct op_record *head)
{
	stats->stuck_count += is_stuck(head);
	if (is_stuck(head))
		longest_offer(&stats->stuck, request, head);
	else if (head->state != OP_IN_FLIGHT && duration_known(head->latency_us))
		longest_offer(&stats->slowest, request, head);
	else
		request_destroy(request);
}

static void digest_requests(struct report_stats *stats)
{
	struct request *const *requests = stats->requests;
	size_t count = stats->request_count;
	const struct op_record *heads[DIGEST_BATCH];

	for (size_t i = 0; i < count; i++) {
		heads[i] = request_head(requests[i]);
		network_add(&stats->network, requests[i], heads[i]);
		background_add_request(&stats->background, requests[i]);
		evidence_add_request(&stats->evidence, requests[i], heads[i]);
	}
	evidence_settle(&stats->evidence);
	for (size_t i = 0; i < count; i++)
		keep_if_long(stats, requests[i], heads[i]);
	stats->request_count = 0;
}

static void take_request(void *context, struct request *request)
{
	struct report_stats *stats = context;

	stats->requests[stats->request_count++] = request;
	if (stats->request_count == DIGEST_BATCH)
		digest_requests(stats);
}

struct report_stats *report_stats_create(size_t top, bool has_heat)
{
	struct report_stats *stats = NEW(struct report_stats);

	stats->join = join_create((struct request_sink){ take_request, stats }, JOIN_WINDOW_BYTES);
	stats->first_us = UINT64_MAX;
	stats->has_heat = has_heat;
	for (size_t i = 0; i < SIDE_COUNT; i++)
		busiest_init(&stats->busiest[i]);
	stats->slowest.most = stats->stuck.most = top;
	return stats;
}

void report_stats_destroy(struct report_stats *stats)
{
	for (size_t i = 0; i < stats->part_count; i++)
		free(stats->parts[i]);
	for (size_t i = 0; i < stats->request_count; i++)
		request_destroy(stats->requests[i]);
	if (stats->join)
		join_destroy(stats->join);
	for (struct side_stats *side = stats->sides; side < stats->sides + SIDE_COUNT; side++) {
		stage_shares_release(&side->stages[false]);
		stage_shares_release(&side->stages[true]);
		top_counts_release(&side->errors);
	}
	for (size_t i = 0; i < SIDE_COUNT; i++)
		busiest_release(&stats->busiest[i]);
	top_counts_release(&stats->delays);
	latency_groups_release(&stats->latency);
	network_release(&stats->network);
	evidence_release(&stats->evidence);
	probe_stats_release(&stats->probes);
	background_release(&stats->background);
	longest_release(&stats->slowest);
	longest_release(&stats->stuck);
	ranking_release(&stats->ranking);
	origins_release(&stats->origins);
	for (size_t i = 0; i < stats->waiting_count; i++)
		free(stats->waiting_summaries[i]);
	free((void *)stats->waiting_summaries);
	op_record_maker_release(&stats->maker);
	free(stats);
}

/* OPS like PART took LATENCY_US in all. */
static void count_outcome(struct side_stats *side, const struct op_record *part, uint64_t ops,
			  uint64_t latency_us)
{
	bool has_result = value_present(&part->result);

	side->rows += ops;
	side->by_state[part->state] += ops;
	side->latency_us += latency_us;
	side->resent += part->attempts > 1 ? ops : 0;
	side->unknown_latency += duration_known(part->latency_us) ? 0 : ops;
	side->unknown_result += part->state == OP_DONE && !has_result ? ops : 0;
	if (has_result && part->result.i < 0) {
		const struct counted_key key = { part->id.cluster, part->op,
						 .number = part->result.u };

		side->failed += ops;
		top_counts_get(&side->errors, &key)->ops += ops;
	}
}

static void count_delays(struct top_counts *delays, const struct value *reason, uint64_t count,
			 uint64_t total_us, uint64_t max_us)
{
	struct counted *item = top_counts_get(delays, &(struct counted_key){ .name = reason });

	item->ops += count;
	item->latency_us += total_us;
	item->bytes = max_u64(item->bytes, max_us);
}

static void widen_scope(struct report_stats *stats, const struct value *cluster,
			struct period period)
{
	stats->cluster = stats->cluster ?: cluster;
	stats->has_several_clusters |= cluster && cluster != stats->cluster;
	stats->first_us = min_u64(stats->first_us, period.from_us);
	stats->last_us = max_u64(stats->last_us, period.until_us);
}

static void count_part(struct report_stats *stats, const struct op_record *part)
{
	widen_scope(stats, part->id.cluster,
		    (struct period){ part->time_us, op_record_end_us(part) });
	count_outcome(&stats->sides[part->side->id], part, 1, duration_or_zero(part->latency_us));
	for (size_t i = 0; i < part->delay_count; i++) {
		uint64_t delay_us = duration_or_zero(part->delays[i].latency_us);

		count_delays(&stats->delays, part->delays[i].reason, 1, delay_us, delay_us);
	}
}

static bool has_stage_shares(const struct op_record *part)
{
	return part->is_measured && part->side->is_in_osd;
}

/* One short loop for each large table lets the CPU wait for several of its lines at once. */
static void digest_parts(struct report_stats *stats)
{
	const struct op_record *measured[DIGEST_BATCH] = { 0 }, *outer[DIGEST_BATCH] = { 0 };
	const struct op_record *staged[DIGEST_BATCH];
	size_t measured_count = 0, outer_count = 0, staged_count = 0;
	struct side_stats *sides = stats->sides;

	for (size_t i = 0; i < stats->part_count; i++) {
		const struct op_record *part = stats->parts[i];

		count_part(stats, part);
		measured[measured_count] = outer[outer_count] = staged[staged_count] = part;
		measured_count += part->is_measured;
		outer_count += !part->side->is_replica;
		staged_count += has_stage_shares(part);
	}
	busiest_add(stats->busiest, outer, outer_count);
	latency_groups_add(&stats->latency, measured, measured_count);
	for (size_t i = 0; stats->has_heat && i < measured_count; i++)
		heat_map_add(&sides[measured[i]->side->id].heat, measured[i]->time_us,
			     measured[i]->latency_us);
	for (size_t i = 0; i < staged_count; i++)
		stage_shares_add(&sides[staged[i]->side->id].stages[staged[i]->write], staged[i]);
	for (size_t i = 0; i < stats->part_count; i++) {
		evidence_add_part(&stats->evidence, stats->parts[i], true);
		join_add(stats->join, stats->parts[i]);
	}
	stats->part_count = 0;
}

static void add_exit(struct report_stats *stats, const struct row *row)
{
	const struct value *who = &row->values[COLUMN_DETAIL];

	if (!value_is_text(&row->values[COLUMN_EVENT], "exit") || !value_present(who) ||
	    who->length <= strlen("osd.") || memcmp(who->text, "osd.", strlen("osd.")) != 0 ||
	    stats->osd_exits++)
		return;
	stats->first_to_exit = names_intern(&stats->maker.names, who);
	stats->first_exit_us = row_time_us(row);
}

static void add_event(struct report_stats *stats, const struct row *row)
{
	const struct value *pid = &row->values[COLUMN_PID];

	add_exit(stats, row);
	if (value_is_text(&row->values[COLUMN_EVENT], EVENT_FAILED_CHECK))
		evidence_distrust_process(
			&stats->evidence,
			names_intern(&stats->maker.names, &row->values[COLUMN_HOST]),
			value_present(pid) ? (uint32_t)pid->u : 0);
}

static void add_other(struct report_stats *stats, const struct row *row)
{
	if (row->table == TABLE_EVENT)
		add_event(stats, row);
	stats->timer_rows += row->table == TABLE_STORE_TIMER;
	if (!table_is_probe(row->table))
		return;
	probe_stats_add(&stats->probes, &stats->maker.names, row);
	background_add_row(&stats->background, &stats->maker.names, row);
}

/* NULL for a row that is no op. */
static struct op_record *part_of(struct report_stats *stats, const struct row *row,
				 uint64_t start_us)
{
	struct op_record *part = op_record_make(&stats->maker, row);

	if (!part)
		return NULL;
	part->origin = origins_index_of(&stats->origins, row->recording, part->host, part->pid);
	part->counts_in_rates = origins_count_start(&stats->origins, part->origin, start_us);
	return part;
}

void report_stats_add(struct report_stats *stats, const struct row *row)
{
	struct op_record *part = part_of(stats, row, row_time_us(row));

	if (!part) {
		add_other(stats, row);
		return;
	}
	stats->parts[stats->part_count++] = part;
	if (stats->part_count == DIGEST_BATCH)
		digest_parts(stats);
}

void report_stats_add_load(struct report_stats *stats, const struct row *row)
{
	struct op_record *part = part_of(stats, row, row_time_us(row));

	if (!part)
		return;
	digest_parts(stats);
	evidence_add_part(&stats->evidence, part, false);
	spares_give(part->spares, part, part->bytes);
}

/* NULL for a summary of spans. */
static struct op_record *example_of(struct report_stats *stats, const struct op_summary *summary)
{
	const struct row example = op_summary_example(summary);
	const struct value *has_extent = &example.values[COLUMN_HAS_EXTENT];
	struct op_record *part = part_of(stats, &example, summary->last_end_us);

	if (part)
		part->moves_data = value_present(has_extent) && has_extent->u;
	return part;
}

static void add_waiting_summaries(struct report_stats *stats)
{
	for (size_t i = 0; i < stats->waiting_count; i++) {
		SCOPED_FREE struct row *row = stats->waiting_summaries[i];
		struct op_summary summary;
		SCOPED_FREE struct op_record *part =
			op_summary_read(row, &summary) ? example_of(stats, &summary) : NULL;

		if (part)
			evidence_add_summary_times(&stats->evidence, part, &summary);
	}
	stats->waiting_count = 0;
}

static void count_summary(struct report_stats *stats, const struct op_record *part,
			  const struct op_summary *summary)
{
	struct side_stats *side = &stats->sides[part->side->id];
	uint64_t last_us = min_u64(summary->last_end_us, part->time_us + SUMMARY_PERIOD_US - 1);

	widen_scope(stats, part->id.cluster,
		    (struct period){ summary->first_start_us, summary->last_end_us });
	count_outcome(side, part, summary->ops, summary->latency.sum_us);
	for (size_t i = 0; i < summary->time_count; i++) {
		struct summary_time time = op_summary_time(summary, i);

		if (time.measure == MEASURE_DELAY)
			count_delays(&stats->delays, names_intern(&stats->maker.names, &time.name),
				     time.tally.count, time.tally.sum_us, time.max_us);
	}
	if (part->is_measured)
		latency_groups_add_summary(&stats->latency, part, summary);
	if (has_stage_shares(part))
		stage_shares_add_summary(&side->stages[part->write], summary);
	for (size_t i = 0; part->is_measured && stats->has_heat && i < summary->bucket_count; i++) {
		uint64_t latency_us, ops = op_summary_bucket(summary, i, &latency_us);

		heat_map_spread(&side->heat, min_u64(summary->first_start_us, last_us), last_us,
				latency_us, ops);
	}
}

void report_stats_add_summary(struct report_stats *stats, const struct op_summary *summary)
{
	SCOPED_FREE struct op_record *part = example_of(stats, summary);

	stats->summarized += summary->ops;
	if (!part) {
		probe_stats_add_summary(&stats->probes, &stats->maker.names, summary);
		return;
	}
	digest_parts(stats);
	if (stats->waiting_count == MAX_WAITING_SUMMARIES ||
	    (stats->waiting_count && row_time_us(stats->waiting_summaries[0]) != part->time_us))
		add_waiting_summaries(stats);
	count_summary(stats, part, summary);
	evidence_add_summary_load(&stats->evidence, part, summary, true);
	*APPEND(stats->waiting_summaries, stats->waiting_count) = row_clone(summary->row);
}

void report_stats_add_summary_load(struct report_stats *stats, const struct op_summary *summary)
{
	SCOPED_FREE struct op_record *part = example_of(stats, summary);

	if (!part)
		return;
	digest_parts(stats);
	evidence_add_summary_load(&stats->evidence, part, summary, false);
}

static int compare_by_time(const void *left, const void *right)
{
	const struct counted *a = left, *b = right;

	return COMPARE(b->latency_us, a->latency_us) ?: COMPARE(a->hash, b->hash);
}

void report_stats_finish(struct report_stats *stats, const struct coverage *coverage,
			 const struct osd_tree *tree)
{
	digest_parts(stats);
	join_finish(stats->join);
	digest_requests(stats);
	join_destroy(TAKE(stats->join));
	add_waiting_summaries(stats);
	origins_cover(&stats->origins, coverage);
	evidence_finish(&stats->evidence, &stats->origins);
	latency_groups_finish(&stats->latency);
	for (size_t i = 0; i < SIDE_COUNT; i++) {
		busiest_finish(&stats->busiest[i]);
		top_counts_sort(&stats->sides[i].errors);
	}
	if (stats->delays.count)
		qsort(stats->delays.items, stats->delays.count, sizeof(struct counted),
		      compare_by_time);
	ranking_make(&stats->ranking, &stats->evidence, stats->has_several_clusters ? NULL : tree,
		     &stats->maker.names);
}
