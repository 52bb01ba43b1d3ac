#include "tracer/analysis/report/digest.h"

#include "tracer/analysis/rbd_name.h"

/* There are usually too many in any case, and this many stay in the CPU's cache. */
#define COUNTED_OBJECTS 2048

/* One whose start was not seen may have been there for any time. */
static bool is_stuck(const struct part *head)
{
	return head->state == PART_IN_FLIGHT && head->latency_us >= STUCK_US;
}

static void take_request(void *context, struct request *request)
{
	struct digest *digest = context;
	const struct part *head = request_head(request);

	network_add(&digest->network, request, head);
	evidence_add_request(&digest->evidence, request, head);
	digest->stuck_count += is_stuck(head);
	if (is_stuck(head))
		longest_offer(&digest->stuck, request, head);
	else if (head->state != PART_IN_FLIGHT && duration_known(head->latency_us))
		longest_offer(&digest->slowest, request, head);
	else
		request_destroy(request);
}

struct digest *digest_create(size_t top)
{
	struct digest *digest = NEW(struct digest);

	digest->join =
		join_create((struct request_sink){ take_request, digest }, JOIN_WINDOW_BYTES);
	digest->first_us = UINT64_MAX;
	for (size_t i = 0; i < SIDE_COUNT; i++)
		digest->sides[i].busiest[BUSY_OBJECTS].capacity = COUNTED_OBJECTS;
	digest->slowest.most = digest->stuck.most = top;
	return digest;
}

void digest_destroy(struct digest *digest)
{
	if (digest->join)
		join_destroy(digest->join);
	for (struct side_digest *side = digest->sides; side < digest->sides + SIDE_COUNT; side++) {
		stage_shares_release(&side->stages[false]);
		stage_shares_release(&side->stages[true]);
		for (size_t i = 0; i < BUSY_KIND_COUNT; i++)
			top_counts_release(&side->busiest[i]);
		top_counts_release(&side->errors);
	}
	top_counts_release(&digest->delays);
	latency_groups_release(&digest->latency);
	network_release(&digest->network);
	evidence_release(&digest->evidence);
	longest_release(&digest->slowest);
	longest_release(&digest->stuck);
	ranking_release(&digest->ranking);
	part_maker_release(&digest->maker);
	free(digest);
}

static inline void count(struct top_counts *counts, const struct part *part,
			 const struct value *name, uint64_t number, struct value text)
{
	const struct counted_key key = { part->id.cluster, name, number, text };
	struct counted *item = top_counts_get(counts, &key);

	if (!item->ops++) {
		item->comm = part->comm;
		item->host = part->host;
	}
	item->bytes += value_present(&part->size) ? part->size.u : 0;
	item->timed_ops += part_is_measured(part);
	item->latency_us += part_is_measured(part) ? part->latency_us : 0;
}

static void count_traffic(struct digest *digest, const struct part *part, const struct row *row)
{
	struct top_counts *busiest = digest->sides[part->side].busiest;
	const struct value *namespace = &row->values[COLUMN_NAMESPACE];
	uint32_t pool = pg_pool(part->pg.u);
	struct value image;

	if (part->id.entity)
		count(&busiest[BUSY_CLIENTS], part, part->id.entity, (uint64_t)part->id.client,
		      ABSENT_VALUE);
	if (!value_present(&part->pg))
		return;
	namespace = value_present(namespace) && namespace->length
			    ? names_recall(&digest->maker.names, namespace,
					   &digest->maker.latest[COLUMN_NAMESPACE])
			    : NULL;
	count(&busiest[BUSY_POOLS], part, NULL, pool, ABSENT_VALUE);
	count(&busiest[BUSY_PGS], part, NULL, part->pg.u, ABSENT_VALUE);
	if (value_present(&part->object))
		count(&busiest[BUSY_OBJECTS], part, namespace, pool, part->object);
	if (rbd_image_of(&part->object, &image))
		count(&busiest[BUSY_IMAGES], part, namespace, pool, image);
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
		side->failed++;
		count(&side->errors, part, part->op, part->result.u, ABSENT_VALUE);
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

void digest_add(struct digest *digest, const struct row *row)
{
	struct part *part = part_make(&digest->maker, row);
	struct side_digest *side;

	digest->timer_rows += row->table == TABLE_STORE_TIMER;
	if (!part)
		return;
	side = &digest->sides[part->side];
	digest->cluster = digest->cluster ?: part->id.cluster;
	digest->has_several_clusters |= part->id.cluster && part->id.cluster != digest->cluster;
	digest->first_us = min_u64(digest->first_us, part->time_us);
	digest->last_us = max_u64(digest->last_us, part_end_us(part));
	count_outcome(side, part);
	count_delays(&digest->delays, part);
	if (part->side != SIDE_REPLICA)
		count_traffic(digest, part, row);
	if (part_is_measured(part)) {
		latency_groups_add(&digest->latency, part);
		heat_map_add(&side->heat, part->time_us, part->latency_us);
		if (row->table == TABLE_OSD_OP)
			stage_shares_add(&side->stages[part->write], part);
	}
	evidence_add_part(&digest->evidence, part);
	join_add(digest->join, part);
}

static int compare_by_time(const void *left, const void *right)
{
	const struct counted *a = left, *b = right;

	return COMPARE(b->latency_us, a->latency_us) ?: COMPARE(a->hash, b->hash);
}

void digest_finish(struct digest *digest, const struct osd_tree *tree)
{
	join_finish(digest->join);
	join_destroy(TAKE(digest->join));
	latency_groups_finish(&digest->latency);
	for (struct side_digest *side = digest->sides; side < digest->sides + SIDE_COUNT; side++) {
		for (size_t i = 0; i < BUSY_KIND_COUNT; i++)
			top_counts_sort(&side->busiest[i]);
		top_counts_sort(&side->errors);
	}
	if (digest->delays.count)
		qsort(digest->delays.items, digest->delays.count, sizeof(struct counted),
		      compare_by_time);
	ranking_make(&digest->ranking, &digest->evidence,
		     digest->has_several_clusters ? NULL : tree, &digest->maker.names);
}
