#include "tracer/analysis/report/digest.h"

#include "tracer/analysis/rbd_name.h"

/* There are usually too many in any case, and this many stay in the CPU's cache. */
#define COUNTED_OBJECTS 2048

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
	}
	for (size_t i = 0; i < count; i++)
		evidence_add_request(&digest->evidence, requests[i], heads[i]);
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
	for (size_t i = 0; i < digest->part_count; i++)
		free(digest->parts[i]);
	for (size_t i = 0; i < digest->request_count; i++)
		request_destroy(digest->requests[i]);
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
	probe_digest_release(&digest->probes);
	background_release(&digest->background);
	longest_release(&digest->slowest);
	longest_release(&digest->stuck);
	ranking_release(&digest->ranking);
	part_maker_release(&digest->maker);
	free(digest);
}

static inline void count_in(struct counted *item, const struct part *part)
{
	if (!item->ops++) {
		item->comm = part->comm;
		item->host = part->host;
	}
	item->bytes += value_present(&part->size) ? part->size.u : 0;
	item->timed_ops += part_is_measured(part);
	item->latency_us += part_is_measured(part) ? part->latency_us : 0;
}

/* Returns false if PART is of no such thing. */
static inline bool key_of(const struct part *part, enum busy_kind kind, struct counted_key *key)
{
	*key = (struct counted_key){ .cluster = part->id.cluster, .number = pg_pool(part->pg.u) };
	switch (kind) {
	case BUSY_CLIENTS:
		key->name = part->id.entity;
		key->number = (uint64_t)part->id.client;
		return part->id.entity;
	case BUSY_PGS:
		key->number = part->pg.u;
		return value_present(&part->pg);
	case BUSY_OBJECTS:
		key->name = part->namespace;
		key->text = part->object;
		return value_present(&part->pg) && value_present(&part->object);
	case BUSY_IMAGES:
		key->name = part->namespace;
		return value_present(&part->pg) && rbd_image_of(&part->object, &key->text);
	default:
		return value_present(&part->pg);
	}
}

static ALWAYS_INLINE void count_busy(struct digest *digest, enum busy_kind kind,
				     const struct part *const *parts, size_t count)
{
	struct {
		const struct part *part;
		uint64_t hash;
	} keyed[DIGEST_BATCH], *end = keyed;
	struct counted_key key;

	for (size_t i = 0; i < count; i++) {
		if (!key_of(parts[i], kind, &key))
			continue;
		end->part = parts[i];
		end->hash = counted_hash(&key);
		if (kind == BUSY_PGS || kind == BUSY_OBJECTS)
			top_counts_expect(&digest->sides[parts[i]->side].busiest[kind], end->hash);
		end++;
	}
	for (size_t i = 0; keyed + i < end; i++) {
		struct top_counts *counts = &digest->sides[keyed[i].part->side].busiest[kind];
		struct counted *item = top_counts_find(counts, keyed[i].hash);

		if (!item) {
			key_of(keyed[i].part, kind, &key);
			item = top_counts_insert(counts, keyed[i].hash, &key);
		}
		count_in(item, keyed[i].part);
	}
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
		count_in(top_counts_get(&side->errors,
					&(struct counted_key){ part->id.cluster, part->op,
							       .number = part->result.u }),
			 part);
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
	evidence_add_part(&digest->evidence, part, true);
}

/* One short loop for each large table lets the CPU wait for several of its lines at once. */
static void digest_parts(struct digest *digest)
{
	const struct part *measured[DIGEST_BATCH] = { 0 }, *outer[DIGEST_BATCH];
	size_t measured_count = 0, outer_count = 0;

	for (size_t i = 0; i < digest->part_count; i++) {
		const struct part *part = digest->parts[i];

		count_part(digest, part);
		measured[measured_count] = outer[outer_count] = part;
		measured_count += part_is_measured(part);
		outer_count += part->side != SIDE_REPLICA;
	}
#pragma GCC unroll 8
	for (enum busy_kind kind = 0; kind < BUSY_KIND_COUNT; kind++)
		count_busy(digest, kind, outer, outer_count);
	latency_groups_add(&digest->latency, measured, measured_count);
	for (size_t i = 0; i < measured_count; i++) {
		const struct part *part = measured[i];
		struct side_digest *side = &digest->sides[part->side];

		heat_map_add(&side->heat, part->time_us, part->latency_us);
		if (part->side == SIDE_PRIMARY || part->side == SIDE_REPLICA)
			stage_shares_add(&side->stages[part->write], part);
	}
	for (size_t i = 0; i < digest->part_count; i++)
		join_add(digest->join, digest->parts[i]);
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
