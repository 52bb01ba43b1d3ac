#include "tracer/analysis/report/digest.h"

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
	part_maker_release(&digest->maker);
	free(digest);
}

static void count_outcome(struct side_digest *side, const struct part *part)
{
	bool has_result = value_present(&part->result);

	side->rows++;
	side->by_state[part->state]++;
	side->latency_us += duration_or_zero(part->latency_us);
	side->resent += part->attempts > 1;
	side->unknown_latency += !duration_known(part->latency_us);
	side->unknown_result += part->state == PART_DONE && !has_result;
	if (has_result && part->result.i < 0) {
		const struct counted_key key = { part->id.cluster, part->op,
						 .number = part->result.u };

		side->failed++;
		top_counts_get(&side->errors, &key)->ops++;
	}
}

static void count_delays(struct top_counts *delays, const struct part *part)
{
	for (size_t i = 0; i < part->delay_count; i++) {
		uint64_t delay_us = duration_or_zero(part->delays[i].latency_us);
		struct counted *item = top_counts_get(
			delays, &(struct counted_key){ .name = part->delays[i].reason });

		item->ops++;
		item->latency_us += delay_us;
		item->bytes = max_u64(item->bytes, delay_us);
	}
}

static void count_part(struct digest *digest, const struct part *part)
{
	digest->cluster = digest->cluster ?: part->id.cluster;
	digest->has_several_clusters |= part->id.cluster && part->id.cluster != digest->cluster;
	digest->first_us = min_u64(digest->first_us, part->time_us);
	digest->last_us = max_u64(digest->last_us, part_end_us(part));
	count_outcome(&digest->sides[part->side], part);
	count_delays(&digest->delays, part);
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

static void add_other(struct digest *digest, const struct row *row)
{
	if (row->table == TABLE_EVENT)
		add_exit(digest, row);
	digest->timer_rows += row->table == TABLE_STORE_TIMER;
	if (!table_is_probe(row->table))
		return;
	probe_digest_add(&digest->probes, &digest->maker.names, row);
	background_add_row(&digest->background, &digest->maker.names, row);
}

void digest_add(struct digest *digest, const struct row *row)
{
	struct part *part = part_make(&digest->maker, row);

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
	struct part *part = part_make(&digest->maker, row);

	if (!part)
		return;
	digest_parts(digest);
	evidence_add_part(&digest->evidence, part, false);
	spares_give(part->spares, part, part->bytes);
}

static int compare_by_time(const void *left, const void *right)
{
	const struct counted *a = left, *b = right;

	return COMPARE(b->latency_us, a->latency_us) ?: COMPARE(a->hash, b->hash);
}

void digest_finish(struct digest *digest, const struct osd_tree *tree)
{
	digest_parts(digest);
	join_finish(digest->join);
	digest_requests(digest);
	join_destroy(TAKE(digest->join));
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
