#include "tracer/report/sections/latency_groups.h"

#include <stdlib.h>

#define MAX_GROUPS 6000
#define MAX_MIXES 1000

/* Counting an op once here, and not in four groups, saves time. */
struct mix {
	enum side_id side;
	const struct value *cluster;
	const struct value *op;
	struct value size, pool; /* of its latest op */
	struct histogram latency_us;
	struct throughput throughput;
	struct value keys[GROUPING_COUNT];
};

static inline void throughput_add(struct throughput *throughput, const struct op_record *part,
				  uint64_t ops, uint64_t bytes)
{
	throughput->bytes += bytes;
	if (!part->counts_in_rates)
		return;
	origin_sums_add(&throughput->ops_by_origin, part->origin, (double)ops);
	origin_sums_add(&throughput->bytes_by_origin, part->origin, (double)bytes);
}

static void throughput_merge(struct throughput *into, const struct throughput *from)
{
	into->bytes += from->bytes;
	origin_sums_merge(&into->ops_by_origin, &from->ops_by_origin);
	origin_sums_merge(&into->bytes_by_origin, &from->bytes_by_origin);
}

static void throughput_release(struct throughput *throughput)
{
	origin_sums_release(&throughput->ops_by_origin);
	origin_sums_release(&throughput->bytes_by_origin);
}

/* An op's name is kept only once, so the address of its text stands for it. */
static struct latency_group *group_of(struct latency_groups *groups, enum side_id side,
				      enum grouping by, const struct value *cluster,
				      struct value key)
{
	const struct hash_key place = { side << 8 | by << 4 | key.state, name_serial(cluster),
					key.u };
	struct latency_group *group = hash_map_get(&groups->groups, place);

	if (!group && by != BY_NOTHING && groups->groups.count >= MAX_GROUPS) {
		groups->is_full = true;
	} else if (!group) {
		group = NEW(struct latency_group);
		*group = (struct latency_group){ side, by, cluster, .key = key };
		hash_map_put(&groups->groups, place, group);
	}
	return group;
}

static void share_out(struct latency_groups *groups, const struct mix *mix)
{
	for (enum grouping by = 0; by < GROUPING_COUNT; by++) {
		struct latency_group *group = NULL;

		if (by == BY_NOTHING || mix->keys[by].state != VALUE_ABSENT)
			group = group_of(groups, mix->side, by, by == BY_POOL ? mix->cluster : NULL,
					 mix->keys[by]);
		if (!group)
			continue;
		histogram_merge(&group->latency_us, &mix->latency_us);
		throughput_merge(&group->throughput, &mix->throughput);
	}
}

void latency_groups_finish(struct latency_groups *groups)
{
	struct mix *mix;

	for (size_t position = 0; (mix = hash_map_next(&groups->mixes, &position));) {
		share_out(groups, mix);
		histogram_release(&mix->latency_us);
		throughput_release(&mix->throughput);
		free(mix);
	}
	hash_map_release(&groups->mixes);
	memset((void *)groups->recent_mixes, 0, sizeof(groups->recent_mixes));
}

static struct mix *look_up_mix(struct latency_groups *groups, const struct op_record *part)
{
	size_t band = size_band_of(&part->size);
	bool has_pool = value_present(&part->pool);
	const struct hash_key key = { band << 8 | part->side->id << 2 | part->write << 1 | has_pool,
				      (uint64_t)name_serial(part->id.cluster) << 32 |
					      name_serial(part->op),
				      part->pool.u };
	struct mix *mix = hash_map_get(&groups->mixes, key);

	if (mix)
		return mix;
	if (groups->mixes.count == MAX_MIXES)
		latency_groups_finish(groups);
	mix = NEW(struct mix);
	mix->side = part->side->id;
	mix->cluster = part->id.cluster;
	mix->op = part->op;
	mix->pool = part->pool;
	mix->keys[BY_NOTHING] = mix->keys[BY_OSD] = ABSENT_VALUE;
	mix->keys[BY_OP] = part->side->is_replica
				   ? value_string(op_record_kind(part->side, part->write))
				   : name_value(part->op);
	mix->keys[BY_POOL] = part->side->has_pool ? part->pool : ABSENT_VALUE;
	mix->keys[BY_SIZE] = part->side->has_size ? value_uint(band) : ABSENT_VALUE;
	hash_map_put(&groups->mixes, key, mix);
	return mix;
}

static inline struct mix *mix_of(struct latency_groups *groups, const struct op_record *part)
{
	struct mix **recent = &groups->recent_mixes[2 * part->side->id + part->write],
		   *mix = *recent;

	if (mix && mix->op == part->op && mix->cluster == part->id.cluster &&
	    mix->size.u == part->size.u && mix->size.state == part->size.state &&
	    mix->pool.u == part->pool.u && mix->pool.state == part->pool.state)
		return mix;
	mix = look_up_mix(groups, part);
	mix->size = part->size;
	return *recent = mix;
}

static inline struct latency_group *osd_group_of(struct latency_groups *groups,
						 const struct op_record *part)
{
	struct latency_group **recent =
		&groups->recent_osds[((uint32_t)part->osd * SIDE_COUNT + part->side->id) %
				     ARRAY_SIZE(groups->recent_osds)];

	if (!part->side->is_rados)
		return NULL;
	if (!*recent || (*recent)->key.i != part->osd || (*recent)->cluster != part->id.cluster ||
	    !value_present(&(*recent)->key))
		*recent = group_of(groups, part->side->id, BY_OSD, part->id.cluster,
				   osd_value(part->osd));
	return *recent;
}

void latency_groups_widen(struct latency_groups *groups, enum side_id side, uint64_t from_us,
			  uint64_t until_us)
{
	if (!groups->last_us[side] || from_us < groups->first_us[side])
		groups->first_us[side] = from_us;
	groups->last_us[side] = max_u64(groups->last_us[side], until_us);
}

void latency_groups_add(struct latency_groups *groups, const struct op_record *const *parts,
			size_t count)
{
	struct latency_group *osds[LATENCY_GROUPS_BATCH];

	for (size_t i = 0; i < count; i++) {
		const struct op_record *part = parts[i];
		struct mix *mix = mix_of(groups, part);

		latency_groups_widen(groups, part->side->id, part->time_us, op_record_end_us(part));
		histogram_add(&mix->latency_us, part->latency_us);
		throughput_add(&mix->throughput, part, 1, op_record_size_bytes(part));
		osds[i] = osd_group_of(groups, part);
		if (osds[i])
			histogram_expect(&osds[i]->latency_us, part->latency_us);
	}
	for (size_t i = 0; i < count; i++) {
		if (!osds[i])
			continue;
		histogram_add(&osds[i]->latency_us, parts[i]->latency_us);
		throughput_add(&osds[i]->throughput, parts[i], 1, op_record_size_bytes(parts[i]));
	}
}

void latency_groups_add_summary(struct latency_groups *groups, const struct op_record *part,
				const struct op_summary *summary)
{
	struct mix *mix = mix_of(groups, part);
	struct latency_group *osd = osd_group_of(groups, part);

	latency_groups_widen(groups, part->side->id, summary->first_start_us, summary->last_end_us);
	op_summary_add_latencies(summary, &mix->latency_us);
	throughput_add(&mix->throughput, part, summary->ops, summary->bytes);
	if (!osd)
		return;
	op_summary_add_latencies(summary, &osd->latency_us);
	throughput_add(&osd->throughput, part, summary->ops, summary->bytes);
}

static int compare_groups(const void *left, const void *right)
{
	const struct latency_group *a = *(const struct latency_group *const *)left;
	const struct latency_group *b = *(const struct latency_group *const *)right;
	int order = COMPARE(a->side, b->side) ?: COMPARE(a->by, b->by);

	if (!order && a->by == BY_OSD) {
		uint64_t a_us = histogram_percentile(&a->latency_us, 990).u;
		uint64_t b_us = histogram_percentile(&b->latency_us, 990).u;

		order = COMPARE(b_us, a_us);
	} else if (!order && a->by != BY_SIZE) {
		order = COMPARE(b->latency_us.count, a->latency_us.count);
	}
	order = order ?: name_compare(a->cluster, b->cluster);
	return order
		       ?: a->by == BY_OP ? name_compare(&a->key, &b->key)
					 : COMPARE(a->key.u, b->key.u);
}

const struct latency_group **latency_groups_sorted(const struct latency_groups *groups)
{
	return (const struct latency_group **)hash_map_sorted(&groups->groups, compare_groups);
}

void latency_groups_release(struct latency_groups *groups)
{
	struct latency_group *group;

	latency_groups_finish(groups);
	for (size_t position = 0; (group = hash_map_next(&groups->groups, &position));) {
		histogram_release(&group->latency_us);
		throughput_release(&group->throughput);
		free(group);
	}
	hash_map_release(&groups->groups);
}
