/* The clients, pools, PGs, objects and RBD images with the most ops, as each side sees them. */
#include "schema/ceph/rbd_name.h"
#include "tracer/report/section.h"
#include "tracer/report/top_counts.h"

/* A trace usually has too many objects to count exactly, whatever the size of the table. */
#define MAX_COUNTED_OBJECTS 2048

enum busy_kind {
	BUSY_CLIENTS,
	BUSY_POOLS,
	BUSY_PGS,
	BUSY_OBJECTS,
	BUSY_IMAGES,
	BUSY_KIND_COUNT,
};

struct busiest_stats {
	struct top_counts counts[SIDE_COUNT][BUSY_KIND_COUNT];
};

static const char *const kind_names[BUSY_KIND_COUNT] = { "client", "pool", "pg", "object",
							 "image" };
static const char *const kind_titles[BUSY_KIND_COUNT] = { "clients", "pools", "PGs", "objects",
							  "RBD images" };

static void count_op(struct top_counts *counts, const struct top_key *key,
		     const struct op_record *op)
{
	struct top_entry *entry = top_counts_get(counts, key);

	if (!entry->ops) {
		entry->comm = op->comm;
		entry->host = op->host;
	}
	/* A kernel client serves many processes, and must not be named after one of them. */
	if (entry->comm != op->comm)
		entry->comm = NULL;
	entry->ops++;
	entry->bytes += op_record_size_bytes(op);
	if (op->is_measured) {
		entry->timed_ops++;
		entry->latency_us += op->latency_us;
	}
}

static void add_op(void *stats, struct report_item *item)
{
	struct busiest_stats *busiest = stats;
	const struct op_record *op = item->op;
	struct top_counts *counts = busiest->counts[op->side->id];
	const struct top_key client = { op->id.cluster, op->id.entity,
					.number = (uint64_t)op->id.client };
	const struct top_key pg = { op->id.cluster, .number = op->pg.u };
	struct top_key in_pool = { op->id.cluster, .number = op->pool.u };

	if (op->side->is_replica)
		return;
	if (op->id.entity)
		count_op(&counts[BUSY_CLIENTS], &client, op);
	if (value_present(&op->pg))
		count_op(&counts[BUSY_PGS], &pg, op);
	if (!op->side->has_pool || !value_present(&op->pool))
		return;
	count_op(&counts[BUSY_POOLS], &in_pool, op);
	in_pool.namespace = op->namespace;
	in_pool.namespace_hash = op->namespace_hash;
	if (rbd_image_of(&op->object, &in_pool.text))
		count_op(&counts[BUSY_IMAGES], &in_pool, op);
	in_pool.text = op->object;
	in_pool.cut_hash = op->cut_hash;
	counts[BUSY_OBJECTS].capacity = MAX_COUNTED_OBJECTS;
	if (value_present(&op->object))
		count_op(&counts[BUSY_OBJECTS], &in_pool, op);
}

static void reset(void *stats)
{
	struct busiest_stats *busiest = stats;

	for (enum side_id id = 0; id < SIDE_COUNT; id++) {
		for (enum busy_kind kind = 0; kind < BUSY_KIND_COUNT; kind++)
			top_counts_release(&busiest->counts[id][kind]);
	}
}

static void list_entry(const struct report_snapshot *snapshot, struct report_table *table,
		       const struct op_side *side, enum busy_kind kind,
		       const struct top_entry *entry)
{
	const struct top_key *key = &entry->key;
	uint64_t all_ops = snapshot->selected.totals->ops_by_side[side->id];
	bool is_client = kind == BUSY_CLIENTS, has_process = is_client && !side->is_in_osd;

	table_add_row(table);
	add_cell(table, "side", NULL, UNIT_TEXT, value_string(side->name));
	add_cell(table, "by", NULL, UNIT_TEXT, value_string(kind_names[kind]));
	add_cell(table, "fsid", "cluster", UNIT_CLUSTER, name_value(key->cluster));
	add_cell(table, "ops", "ops", UNIT_COUNT, value_uint(entry->ops));
	add_cell(table, "uncounted_ops", NULL, UNIT_COUNT, value_uint(entry->max_missed_ops));
	add_cell(table, "share", "share", UNIT_SHARE,
		 cell_quotient((double)entry->ops, (double)all_ops));
	add_cell(table, "bytes", "bytes", UNIT_BYTES,
		 present_if(side->has_size, value_uint(entry->bytes)));
	add_cell(table, "mean_us", "mean", UNIT_DURATION,
		 cell_whole_quotient((double)entry->latency_us, (double)entry->timed_ops));
	add_cell(table, "entity", "entity", UNIT_TEXT,
		 present_if(is_client, name_value(key->name)));
	add_cell(table, "client", "id", UNIT_ID, present_if(is_client, value_uint(key->number)));
	add_cell(table, "comm", "process", UNIT_TEXT,
		 present_if(has_process, name_value(entry->comm)));
	add_cell(table, "host", "host", UNIT_TEXT,
		 present_if(has_process, name_value(entry->host)));
	add_cell(table, "pool", "pool", UNIT_ID,
		 present_if(!is_client && kind != BUSY_PGS, value_uint(key->number)));
	add_cell(table, "pg", "pg", UNIT_PG, present_if(kind == BUSY_PGS, value_uint(key->number)));
	add_cell(table, "namespace", "namespace", UNIT_TEXT,
		 present_if(key->namespace.length, key->namespace));
	add_cell(table, "object", "object", UNIT_TEXT, present_if(kind == BUSY_OBJECTS, key->text));
	add_cell(table, "image", "image id", UNIT_TEXT, present_if(kind == BUSY_IMAGES, key->text));
}

/*
 * Text and HTML show only one RADOS side. The client side is preferred, as it has process names,
 * unless the primaries saw over 10% more ops.
 */
static bool is_side_shown(const struct op_side *side, const struct report_totals *totals)
{
	uint64_t at_clients = totals->ops_by_side[SIDE_CLIENT];
	bool osds_saw_more =
		!at_clients || totals->ops_by_side[SIDE_PRIMARY] / 11 * 10 > at_clients;

	return !side->is_rados || side->id == (osds_saw_more ? SIDE_PRIMARY : SIDE_CLIENT);
}

static void list_busiest(const struct report_snapshot *snapshot, const struct top_counts *counts,
			 const struct op_side *side, enum busy_kind kind)
{
	struct document *doc = snapshot->document;
	SCOPED_FREE const struct top_entry **entries = top_counts_sorted(counts);
	struct report_table *table = document_add_table(doc, "busiest", NULL, NULL);
	uint64_t max_missed_ops = 0;

	for (size_t i = 0; i < min_u64(counts->count, snapshot->settings->top); i++) {
		/* Stop where an evicted key may have had more ops than this entry. */
		if (entries[i]->ops < counts->max_evicted_ops)
			break;
		list_entry(snapshot, table, side, kind, entries[i]);
		max_missed_ops = max_u64(max_missed_ops, entries[i]->max_missed_ops);
	}
	if (!is_side_shown(side, snapshot->selected.totals))
		return;
	table->title =
		document_printf(doc, "The busiest %s, by %s", kind_titles[kind], side->title);
	if (max_missed_ops)
		table->note = document_printf(doc,
					      "There are too many to count exactly: each count may "
					      "be too low by up to %s.",
					      plural_text(doc, max_missed_ops, "op"));
	if (counts->max_evicted_ops && table->row_count < snapshot->settings->top)
		document_add_gap(doc,
				 "There are too many %s to count them all. Those that are not "
				 "listed had at most %s each.",
				 kind_titles[kind],
				 plural_text(doc, 2 * counts->max_evicted_ops, "op"));
}

static void take_snapshot(const void *stats, struct report_snapshot *snapshot)
{
	const struct busiest_stats *busiest = stats;

	for (enum side_id id = 0; id < SIDE_COUNT; id++) {
		for (enum busy_kind kind = 0; kind < BUSY_KIND_COUNT; kind++)
			list_busiest(snapshot, &busiest->counts[id][kind], &op_sides[id], kind);
	}
}

const struct report_section busiest_section = {
	.stats_bytes = sizeof(struct busiest_stats),
	.min_detail = DETAIL_ROWS,
	.add = { [ITEM_OP] = add_op },
	.snapshot = take_snapshot,
	.reset = reset,
};
