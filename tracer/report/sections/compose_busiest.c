#include "tracer/report/compose.h"

static const char *const kind_names[BUSY_KIND_COUNT] = { "client", "pool", "pg", "object",
							 "image" };
static const char *const kind_titles[BUSY_KIND_COUNT] = { "clients", "pools", "PGs", "objects",
							  "RBD images" };

static const struct field busy_fields[] = {
	{ "side", NULL, UNIT_TEXT },
	{ "by", NULL, UNIT_TEXT },
	{ "fsid", "cluster", UNIT_CLUSTER },
	{ "ops", "ops", UNIT_COUNT },
	{ "uncounted_ops", NULL, UNIT_COUNT },
	{ "share", "share", UNIT_SHARE },
	{ "bytes", "bytes", UNIT_BYTES },
	{ "mean_us", "mean", UNIT_DURATION },
	{ "entity", "entity", UNIT_TEXT },
	{ "client", "id", UNIT_ID },
	{ "comm", "process", UNIT_TEXT },
	{ "host", "host", UNIT_TEXT },
	{ "pool", "pool", UNIT_ID },
	{ "pg", "pg", UNIT_PG },
	{ "namespace", "namespace", UNIT_TEXT },
	{ "object", "object", UNIT_TEXT },
	{ "image", "image id", UNIT_TEXT },
};

static struct value only_if(bool condition, struct value value)
{
	return condition ? value : ABSENT_VALUE;
}

static void add_item(struct document *document, struct table *table, enum side_id side,
		     enum busy_kind kind, const struct counted *item)
{
	const struct counted_key *key = &item->key;
	bool is_client = kind == BUSY_CLIENTS, at_client = is_client && !op_sides[side].is_in_osd;

	TABLE_ADD(
		document, table, value_string(op_sides[side].name), value_string(kind_names[kind]),
		name_value(key->cluster), value_uint(item->ops), value_uint(item->missed),
		cell_quotient((double)item->ops, (double)document->stats->sides[side].rows),
		only_if(op_sides[side].has_size, value_uint(item->bytes)),
		cell_whole_quotient((double)item->latency_us, (double)item->timed_ops),
		only_if(is_client, name_value(key->name)),
		only_if(is_client, value_uint(key->number)),
		only_if(at_client, name_value(item->comm)),
		only_if(at_client, name_value(item->host)),
		only_if(!is_client && kind != BUSY_PGS, value_uint(key->number)),
		only_if(kind == BUSY_PGS, value_uint(key->number)),
		only_if(key->namespace.length, key->namespace),
		only_if(kind == BUSY_OBJECTS, key->text), only_if(kind == BUSY_IMAGES, key->text));
}

static void add_list(struct document *document, enum side_id side, enum busy_kind kind,
		     bool is_shown)
{
	const struct top_counts *counts = &document->stats->busiest[side].kinds[kind];
	struct table *table =
		document_add_table(document, (struct table){ "busiest", FIELDS(busy_fields) });
	uint64_t missed = 0;

	for (size_t i = 0; i < min_u64(counts->count, document->top); i++) {
		/* With so few ops, any that was forgotten may have had more. */
		if (counts->items[i].ops < counts->forgotten)
			break;
		add_item(document, table, side, kind, &counts->items[i]);
		missed = max_u64(missed, counts->items[i].missed);
	}
	if (!is_shown)
		return;
	table->title = document_phrase(document, "The busiest %s, by %s", kind_titles[kind],
				       op_sides[side].title);
	if (missed)
		table->note = document_phrase(
			document,
			"There are too many to count exactly: each may have had %c op%p more.",
			missed);
	if (counts->forgotten && table->row_count < document->top)
		document_add_gap(document,
				 document_phrase(document,
						 "There are too many %s to count each. None that "
						 "is not listed had over %c op%p.",
						 kind_titles[kind], 2 * counts->forgotten));
}

void compose_busiest(struct document *document)
{
	const struct side_stats *sides = document->stats->sides;
	/* The clients' rows know their processes, but the OSDs see every client. */
	enum side_id shown = sides[SIDE_PRIMARY].rows / 11 * 10 > sides[SIDE_CLIENT].rows ||
					     !sides[SIDE_CLIENT].rows
				     ? SIDE_PRIMARY
				     : SIDE_CLIENT;

	for (enum side_id side = 0; side < SIDE_COUNT; side++) {
		for (enum busy_kind kind = 0; kind < BUSY_KIND_COUNT; kind++)
			add_list(document, side, kind, side == shown || !op_sides[side].is_rados);
	}
}
