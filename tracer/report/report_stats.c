#include "tracer/report/report_stats.h"

#include "tracer/report/suspects/uneven_tracing.h"

#define MAX_WAITING_SUMMARIES 8192

_Static_assert(DIGEST_BATCH <= BUSIEST_BATCH, "a batch must fit");

/* One whose start was not seen may have been there for any time. */
static bool is_stuck(const struct part *head)
{
	return head->state == PART_IN_FLIGHT && head->latency_us >= STUCK_US;
}

static void keep_if_long(struct digest *digest, struct request *request, const struct part *head)
{
	digest->stuck_count += is_stuck(head);
	if (is_stuck(head))
		longest_offer(&digest->stuck, request, head);
	else if (head->state != PART_IN_FLIGHT && duration_known(head->latency_us))
		longest_offer(&digest->slowest, request, head);
	else
		request_destroy(request);
}

static void digest_requests(struct digest *digest)
{
	struct request *const *requests = digest->requests;
	size_t count = digest->request_count;
	const struct part *heads[DIGEST_BATCH];

	for (size_t i = 0; i < count; i++) {
		heads[i] = request_head(requests[i]);
		network_add(&digest->network, requests[i], heads[i]);
		background_add_request(&digest->background, requests[i]);
		evidence_add_request(&digest->evidence, requests[i], heads[i]);
	}
	evidence_settle(&digest->evidence);
	for (size_t i = 0; i < count; i++)
		keep_if_long(digest, requests[i], heads[i]);
	digest->request_count = 0;
}

static void take_request(void *context, struct request *request)
{
	struct digest *digest = context;

	digest->requests[digest->request_count++] = request;
	if (digest->request_count == DIGEST_BATCH)
		digest_requests(digest);
}

struct digest *digest_create(size_t top, bool has_heat)
{
	struct digest *digest = NEW(struct digest);

	digest->join =
		join_create((struct request_sink){ take_request, digest }, JOIN_WINDOW_BYTES);
	digest->first_us = UINT64_MAX;
	digest->has_heat = has_heat;
	for (size_t i = 0; i < SIDE_COUNT; i++)
		busiest_init(&digest->busiest[i]);
	digest->slowest.most = digest->stuck.most = top;
	return digest;
}

void digest_destroy(struct digest *digest)
{
	for (size_t i = 0; i < digest->part_count; i++)
		free(digest->parts[i]);
	for (size_t i = 0; i < digest->request_count; i++)
		request_destroy(digest->requests[i]);
	if (digest->join)
		join_destroy(digest->join);
	for (struct side_digest *side = digest->sides; side < digest->sides + SIDE_COUNT; side++) {
		stage_shares_release(&side->stages[false]);
		stage_shares_release(&side->stages[true]);
		top_counts_release(&side->errors);
	}
	for (size_t i = 0; i < SIDE_COUNT; i++)
		busiest_release(&digest->busiest[i]);
	top_counts_release(&digest->delays);
	latency_groups_release(&digest->latency);
	network_release(&digest->network);
	evidence_release(&digest->evidence);
	probe_digest_release(&digest->probes);
	background_release(&digest->background);
	longest_release(&digest->slowest);
	longest_release(&digest->stuck);
	ranking_release(&digest->ranking);
	origins_release(&digest->origins);
	for (size_t i = 0; i < digest->waiting_count; i++)
		free(digest->waiting_summaries[i]);
	free((void *)digest->waiting_summaries);
	part_maker_release(&digest->maker);
	free(digest);
}

/* OPS like PART took LATENCY_US in all. */
static void count_outcome(struct side_digest *side, const struct part *part, uint64_t ops,
			  uint64_t latency_us)
{
	bool has_result = value_present(&part->result);

	side->rows += ops;
	side->by_state[part->state] += ops;
	side->latency_us += latency_us;
	side->resent += part->attempts > 1 ? ops : 0;
	side->unknown_latency += duration_known(part->latency_us) ? 0 : ops;
	side->unknown_result += part->state == PART_DONE && !has_result ? ops : 0;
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

static void widen_scope(struct digest *digest, const struct value *cluster, struct period period)
{
	digest->cluster = digest->cluster ?: cluster;
	digest->has_several_clusters |= cluster && cluster != digest->cluster;
	digest->first_us = min_u64(digest->first_us, period.from_us);
	digest->last_us = max_u64(digest->last_us, period.until_us);
}

static void count_part(struct digest *digest, const struct part *part)
{
	widen_scope(digest, part->id.cluster, (struct period){ part->time_us, part_end_us(part) });
	count_outcome(&digest->sides[part->side], part, 1, duration_or_zero(part->latency_us));
	for (size_t i = 0; i < part->delay_count; i++) {
		uint64_t delay_us = duration_or_zero(part->delays[i].latency_us);

		count_delays(&digest->delays, part->delays[i].reason, 1, delay_us, delay_us);
	}
}

static bool has_stage_shares(const struct part *part)
{
	return part->is_measured & (part->side == SIDE_PRIMARY || part->side == SIDE_REPLICA);
}

/* One short loop for each large table lets the CPU wait for several of its lines at once. */
static void digest_parts(struct digest *digest)
{
	const struct part *measured[DIGEST_BATCH] = { 0 }, *outer[DIGEST_BATCH] = { 0 };
	const struct part *staged[DIGEST_BATCH];
	size_t measured_count = 0, outer_count = 0, staged_count = 0;
	struct side_digest *sides = digest->sides;

	for (size_t i = 0; i < digest->part_count; i++) {
		const struct part *part = digest->parts[i];

		count_part(digest, part);
		measured[measured_count] = outer[outer_count] = staged[staged_count] = part;
		measured_count += part->is_measured;
		outer_count += part->side != SIDE_REPLICA;
		staged_count += has_stage_shares(part);
	}
	busiest_add(digest->busiest, outer, outer_count);
	latency_groups_add(&digest->latency, measured, measured_count);
	for (size_t i = 0; digest->has_heat && i < measured_count; i++)
		heat_map_add(&sides[measured[i]->side].heat, measured[i]->time_us,
			     measured[i]->latency_us);
	for (size_t i = 0; i < staged_count; i++)
		stage_shares_add(&sides[staged[i]->side].stages[staged[i]->write], staged[i]);
	for (size_t i = 0; i < digest->part_count; i++) {
		evidence_add_part(&digest->evidence, digest->parts[i], true);
		join_add(digest->join, digest->parts[i]);
	}
	digest->part_count = 0;
}

static void add_exit(struct digest *digest, const struct row *row)
{
	const struct value *who = &row->values[COLUMN_DETAIL];

	if (!value_is_text(&row->values[COLUMN_EVENT], "exit") || !value_present(who) ||
	    who->length <= strlen("osd.") || memcmp(who->text, "osd.", strlen("osd.")) != 0 ||
	    digest->osd_exits++)
		return;
	digest->first_to_exit = names_intern(&digest->maker.names, who);
	digest->first_exit_us = row_time_us(row);
}

static void add_event(struct digest *digest, const struct row *row)
{
	const struct value *pid = &row->values[COLUMN_PID];

	add_exit(digest, row);
	if (value_is_text(&row->values[COLUMN_EVENT], EVENT_FAILED_CHECK))
		evidence_distrust_process(
			&digest->evidence,
			names_intern(&digest->maker.names, &row->values[COLUMN_HOST]),
			value_present(pid) ? (uint32_t)pid->u : 0);
}

static void add_other(struct digest *digest, const struct row *row)
{
	if (row->table == TABLE_EVENT)
		add_event(digest, row);
	digest->timer_rows += row->table == TABLE_STORE_TIMER;
	if (!table_is_probe(row->table))
		return;
	probe_digest_add(&digest->probes, &digest->maker.names, row);
	background_add_row(&digest->background, &digest->maker.names, row);
}

/* NULL for a row that is no op. */
static struct part *part_of(struct digest *digest, const struct row *row, uint64_t start_us)
{
	struct part *part = part_make(&digest->maker, row);

	if (!part)
		return NULL;
	part->origin = origins_index_of(&digest->origins, row->recording, part->host, part->pid);
	part->counts_in_rates = origins_count_start(&digest->origins, part->origin, start_us);
	return part;
}

void digest_add(struct digest *digest, const struct row *row)
{
	struct part *part = part_of(digest, row, row_time_us(row));

	if (!part) {
		add_other(digest, row);
		return;
	}
	digest->parts[digest->part_count++] = part;
	if (digest->part_count == DIGEST_BATCH)
		digest_parts(digest);
}

void digest_add_load(struct digest *digest, const struct row *row)
{
	struct part *part = part_of(digest, row, row_time_us(row));

	if (!part)
		return;
	digest_parts(digest);
	evidence_add_part(&digest->evidence, part, false);
	spares_give(part->spares, part, part->bytes);
}

/* NULL for a summary of spans. */
static struct part *example_of(struct digest *digest, const struct op_summary *summary)
{
	const struct row example = op_summary_example(summary);
	const struct value *has_extent = &example.values[COLUMN_HAS_EXTENT];
	struct part *part = part_of(digest, &example, summary->last_end_us);

	if (part)
		part->moves_data = value_present(has_extent) && has_extent->u;
	return part;
}

static void add_waiting_summaries(struct digest *digest)
{
	for (size_t i = 0; i < digest->waiting_count; i++) {
		SCOPED_FREE struct row *row = digest->waiting_summaries[i];
		struct op_summary summary;
		SCOPED_FREE struct part *part =
			op_summary_read(row, &summary) ? example_of(digest, &summary) : NULL;

		if (part)
			evidence_add_summary_times(&digest->evidence, part, &summary);
	}
	digest->waiting_count = 0;
}

static void count_summary(struct digest *digest, const struct part *part,
			  const struct op_summary *summary)
{
	struct side_digest *side = &digest->sides[part->side];
	uint64_t last_us = min_u64(summary->last_end_us, part->time_us + SUMMARY_PERIOD_US - 1);

	widen_scope(digest, part->id.cluster,
		    (struct period){ summary->first_start_us, summary->last_end_us });
	count_outcome(side, part, summary->ops, summary->latency.sum_us);
	for (size_t i = 0; i < summary->time_count; i++) {
		struct summary_time time = op_summary_time(summary, i);

		if (time.measure == MEASURE_DELAY)
			count_delays(&digest->delays,
				     names_intern(&digest->maker.names, &time.name),
				     time.tally.count, time.tally.sum_us, time.max_us);
	}
	if (part->is_measured)
		latency_groups_add_summary(&digest->latency, part, summary);
	if (has_stage_shares(part))
		stage_shares_add_summary(&side->stages[part->write], summary);
	for (size_t i = 0; part->is_measured && digest->has_heat && i < summary->bucket_count;
	     i++) {
		uint64_t latency_us, ops = op_summary_bucket(summary, i, &latency_us);

		heat_map_spread(&side->heat, min_u64(summary->first_start_us, last_us), last_us,
				latency_us, ops);
	}
}

void digest_add_summary(struct digest *digest, const struct op_summary *summary)
{
	SCOPED_FREE struct part *part = example_of(digest, summary);

	digest->summarized += summary->ops;
	if (!part) {
		probe_digest_add_summary(&digest->probes, &digest->maker.names, summary);
		return;
	}
	digest_parts(digest);
	if (digest->waiting_count == MAX_WAITING_SUMMARIES ||
	    (digest->waiting_count && row_time_us(digest->waiting_summaries[0]) != part->time_us))
		add_waiting_summaries(digest);
	count_summary(digest, part, summary);
	evidence_add_summary_load(&digest->evidence, part, summary, true);
	*APPEND(digest->waiting_summaries, digest->waiting_count) = row_clone(summary->row);
}

void digest_add_summary_load(struct digest *digest, const struct op_summary *summary)
{
	SCOPED_FREE struct part *part = example_of(digest, summary);

	if (!part)
		return;
	digest_parts(digest);
	evidence_add_summary_load(&digest->evidence, part, summary, false);
}

static int compare_by_time(const void *left, const void *right)
{
	const struct counted *a = left, *b = right;

	return COMPARE(b->latency_us, a->latency_us) ?: COMPARE(a->hash, b->hash);
}

void digest_finish(struct digest *digest, const struct coverage *coverage,
		   const struct osd_tree *tree)
{
	digest_parts(digest);
	join_finish(digest->join);
	digest_requests(digest);
	join_destroy(TAKE(digest->join));
	add_waiting_summaries(digest);
	origins_cover(&digest->origins, coverage);
	evidence_finish(&digest->evidence, &digest->origins);
	latency_groups_finish(&digest->latency);
	for (size_t i = 0; i < SIDE_COUNT; i++) {
		busiest_finish(&digest->busiest[i]);
		top_counts_sort(&digest->sides[i].errors);
	}
	if (digest->delays.count)
		qsort(digest->delays.items, digest->delays.count, sizeof(struct counted),
		      compare_by_time);
	ranking_make(&digest->ranking, &digest->evidence,
		     digest->has_several_clusters ? NULL : tree, &digest->maker.names);
}
