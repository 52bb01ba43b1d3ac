#include "tracer/report/sections/probe_stats.h"

#include "tracer/request/op_record.h"

#define MAX_NAMES 1000
#define MAX_GROUPS 2000

static struct probe_group *group_of(struct probe_stats *stats, enum table_id table,
				    const struct value *name, const struct value *op)
{
	const struct hash_key key = { table, name_serial(name), name_serial(op) };
	struct probe_group *group = hash_map_get(&stats->groups, key);

	if (group)
		return group;
	/* Ops leave room for names. */
	if (stats->groups.count >= MAX_GROUPS + (op ? 0 : MAX_NAMES)) {
		stats->is_full = true;
		return NULL;
	}
	group = NEW(struct probe_group);
	*group = (struct probe_group){ table, name, .op = op };
	hash_map_put(&stats->groups, key, group);
	return group;
}

/* ROW is an example of SUMMARY's spans, or stands for itself if that is NULL. */
static void count(struct probe_group *group, const struct row *row,
		  const struct op_summary *summary)
{
	const struct value *state = &row->values[COLUMN_STATE];
	const struct value *result = &row->values[COLUMN_RESULT];
	uint64_t latency_us = duration_of(&row->values[COLUMN_LATENCY]);
	uint64_t rows = summary ? summary->ops : 1;

	if (!group)
		return;
	group->rows += rows;
	group->failed += value_present(result) && result->i < 0 ? rows : 0;
	if (value_is_text(state, STATE_IN_FLIGHT)) {
		group->in_flight += rows;
	} else if (value_is_text(state, STATE_DROPPED)) {
		group->dropped += rows;
	} else if (!value_is_text(state, STATE_DONE)) {
		group->unknown_end += rows;
	} else if (!duration_known(latency_us)) {
		group->unknown_latency += rows;
	} else {
		if (!group->latency_us.count || latency_us > group->latency_us.max)
			group->slowest_at_us = summary ? summary->slowest_at_us : row_time_us(row);
		if (summary)
			op_summary_add_latencies(summary, &group->latency_us);
		else
			histogram_add(&group->latency_us, latency_us);
	}
}

static void add(struct probe_stats *stats, struct names *names, const struct row *row,
		const struct op_summary *summary)
{
	const struct value *name = names_intern(names, &row->values[COLUMN_PROBE]);
	const struct value *op = NULL;

	stats->rows += summary ? summary->ops : 1;
	count(group_of(stats, row->table, name, NULL), row, summary);
	/* Any text may be an op, and must not use up the names that the rest of a report needs. */
	if (stats->is_full && names->by_hash.count >= NAMES_MAX / 2)
		return;
	op = names_intern(names, &row->values[COLUMN_OP]);
	if (op)
		count(group_of(stats, row->table, name, op), row, summary);
}

void probe_stats_add(struct probe_stats *stats, struct names *names, const struct row *row)
{
	add(stats, names, row, NULL);
}

void probe_stats_add_summary(struct probe_stats *stats, struct names *names,
			     const struct op_summary *summary)
{
	const struct row example = op_summary_example(summary);

	add(stats, names, &example, summary);
}

static int compare_groups(const void *left, const void *right)
{
	const struct probe_group *a = *(const struct probe_group *const *)left;
	const struct probe_group *b = *(const struct probe_group *const *)right;

	return name_compare(a->name, b->name) ?: COMPARE(a->table, b->table) ?: COMPARE(!!a->op, !!b->op) ?: COMPARE(b->rows, a->rows) ?: name_compare(a->op, b->op);
}

const struct probe_group **probe_stats_sorted(const struct probe_stats *stats)
{
	return (const struct probe_group **)hash_map_sorted(&stats->groups, compare_groups);
}

void probe_stats_release(struct probe_stats *stats)
{
	struct probe_group *group;

	for (size_t position = 0; (group = hash_map_next(&stats->groups, &position));) {
		histogram_release(&group->latency_us);
		free(group);
	}
	hash_map_release(&stats->groups);
}
