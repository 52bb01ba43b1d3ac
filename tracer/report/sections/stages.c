#include "tracer/report/compose.h"

#define TAIL_PER_MILLE 10
#define DELAY_SHARE_WORTH_TELLING 0.1
#define DELAY_WORTH_TELLING_US 100000

static const struct field stage_fields[] = {
	{ "kind", NULL, UNIT_TEXT },
	{ "stage", NULL, UNIT_TEXT },
	{ NULL, "stage", UNIT_LABEL },
	{ "ops", NULL, UNIT_COUNT },
	{ "mean_us", "mean", UNIT_DURATION },
	{ "share", "all ops", UNIT_SHARE_BAR },
	{ "tail_ops", NULL, UNIT_COUNT },
	{ "tail_from_us", NULL, UNIT_DURATION },
	{ "tail_mean_us", "mean", UNIT_DURATION },
	{ "tail_share", "slowest 1%", UNIT_SHARE_BAR },
};

static const struct field delay_fields[] = {
	{ "reason", "reason", UNIT_TEXT },	   { "delays", "delays", UNIT_COUNT },
	{ "lost_us", "time lost", UNIT_DURATION }, { "mean_us", "mean", UNIT_DURATION },
	{ "max_us", "max", UNIT_DURATION },
};

static const struct field network_fields[] = {
	{ "leg", "leg", UNIT_TEXT },	      { "op", "op", UNIT_TEXT },
	{ "ops", "ops", UNIT_COUNT },	      { "below_zero", "below zero", UNIT_COUNT },
	{ "mean_us", "mean", UNIT_DURATION }, { "p50_us", "p50", UNIT_DURATION },
	{ "p99_us", "p99", UNIT_DURATION },   { "p999_us", "p99.9", UNIT_DURATION },
	{ "max_us", "max", UNIT_DURATION },   { "share", "of the whole", UNIT_SHARE },
};

/* STAGE_COUNT stands for the time that is in no known stage. */
static void add_stage(struct document *document, struct table *table, const char *kind,
		      enum stage stage, uint64_t from_us)
{
	const struct stage_sums *all = &table->sums[0], *tail = &table->sums[1];
	bool known = stage < STAGE_COUNT;
	double all_us = (double)(known ? all->stages_us[stage] : stage_sums_unknown_us(all));
	double tail_us = (double)(known ? tail->stages_us[stage] : stage_sums_unknown_us(tail));
	const char *name = known ? stage_names[stage] : "unknown";

	if (all_us > 0)
		TABLE_ADD(document, table, value_string(kind), value_string(name),
			  value_string(document_phrase(
				  document, known && stage >= MAIN_STAGE_COUNT ? "  %s" : "%s",
				  name)),
			  value_uint(all->ops), cell_whole_quotient(all_us, (double)all->ops),
			  cell_quotient(all_us, (double)all->latency_us),
			  tail->ops ? value_uint(tail->ops) : UNKNOWN_VALUE,
			  tail->ops ? value_uint(from_us) : UNKNOWN_VALUE,
			  cell_whole_quotient(tail_us, (double)tail->ops),
			  cell_quotient(tail_us, (double)tail->latency_us));
}

static void add_stages(struct document *document, enum side_id side, bool write)
{
	const struct stage_shares *shares = &document->stats->sides[side].stages[write];
	struct stage_sums *sums = arena_alloc(&document->arena, 2, sizeof(*sums));
	const char *kind = op_record_kind(&op_sides[side], write);
	struct table *table;
	const char *note;
	uint64_t from_us = 0;

	sums[0] = stage_shares_of_all(shares);
	sums[1] = stage_shares_of_slowest(shares, TAIL_PER_MILLE, &from_us);
	if (sums[1].ops)
		note = document_phrase(document, "%c op%p; the slowest %c took %d or more.",
				       sums[0].ops, sums[1].ops, (double)from_us);
	else
		note = document_phrase(
			document,
			"%c op%p; some of the slowest 1%% are below the trace's threshold.",
			sums[0].ops);
	table = document_add_table(
		document, (struct table){ "stages",
					  document_phrase(document, "Stages of %s at %s (%s)",
							  write ? "writes" : "reads",
							  op_sides[side].is_primary ? "primaries"
							  : write ? "replicas and shards"
								  : "shards",
							  kind),
					  note, FIELDS(stage_fields), .sums = sums });
	for (enum stage stage = 0; stage < MAIN_STAGE_COUNT; stage++) {
		add_stage(document, table, kind, stage, from_us);
		for (size_t i = MAIN_STAGE_COUNT; stage == STAGE_STORE && i < STAGE_COUNT; i++)
			add_stage(document, table, kind, (enum stage)i, from_us);
	}
	add_stage(document, table, kind, STAGE_COUNT, from_us);
}

static void add_delays(struct document *document)
{
	const struct report_stats *stats = document->stats;
	const struct counted *items = stats->delays.items;
	double all_us = (double)stats->sides[SIDE_PRIMARY].latency_us;
	struct table *table = document_add_table(
		document, (struct table){ "delays", "Delays", "Why OSDs put ops aside.",
					  FIELDS(delay_fields), .max_shown = document->top });

	for (size_t i = 0; i < stats->delays.count; i++)
		TABLE_ADD(document, table, name_value(items[i].key.name), value_uint(items[i].ops),
			  value_uint(items[i].latency_us),
			  cell_whole_quotient((double)items[i].latency_us, (double)items[i].ops),
			  value_uint(items[i].bytes));
	if (stats->delays.count && items->latency_us >= DELAY_WORTH_TELLING_US &&
	    (double)items->latency_us >= DELAY_SHARE_WORTH_TELLING * all_us)
		document_add_finding(
			document,
			(struct finding){
				"delays", SEVERITY_NOTE,
				document_phrase(document, "Ops lost %d to the delay \"%v\"",
						(double)items->latency_us, items->key.name),
				document_phrase(document,
						"It came %c time%p and lasted up to %d. Ops spent "
						"%d at their primaries in all.",
						items->ops, (double)items->bytes, all_us),
				NULL });
}

void compose_network(struct document *document)
{
	struct table *table = document_add_table(
		document, (struct table){ "network", "On the network, or unread in a socket",
					  "A client's latency less its primary's, and a peer's "
					  "round trip less its own "
					  "time. A read ends at its OSD after the reply has left, "
					  "so this can be below "
					  "zero, which counts as zero.",
					  FIELDS(network_fields) });

	for (enum leg id = 0; id < LEG_COUNT; id++) {
		const struct leg_times *leg = &document->stats->network.legs[id];
		const struct histogram *times = &leg->remainder_us;

		if (times->count)
			TABLE_ADD(document, table,
				  value_string(id < LEG_PEER_READ ? "client" : "peer"),
				  value_string(id == LEG_CLIENT_READ || id == LEG_PEER_READ
						       ? "read"
						       : "write"),
				  value_uint(times->count), value_uint(leg->negative),
				  histogram_mean(times), histogram_percentile(times, 500),
				  histogram_percentile(times, 990),
				  histogram_percentile(times, 999), value_uint(times->max),
				  cell_quotient((double)times->sum, (double)leg->whole_us));
	}
}

void compose_stages(struct document *document)
{
	for (enum side_id side = 0; side < SIDE_COUNT; side++) {
		if (!op_sides[side].is_in_osd)
			continue;
		add_stages(document, side, false);
		add_stages(document, side, true);
	}
	add_delays(document);
}
